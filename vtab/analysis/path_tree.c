#include "vtab/analysis/path_tree.h"

int path_tree_find_child(PathTree *tree, uint32_t function, uint32_t *node) {
  uint32_t parent = *node, first = tree->nodes.items[parent].first_child;
  Key key = {parent, function};
  if (first != NO_ID && (*node = map_get(&tree->later_children, key)) != NO_ID) return SQLITE_OK;
  TRY(path_tree_add(tree, parent, function, node));
  PathNode *nodes = tree->nodes.items;
  if (first == NO_ID) {
    nodes[parent].first_child = *node;
    nodes[parent].first_function = function;
    return SQLITE_OK;
  }
  nodes[*node].next_sibling = nodes[first].next_sibling;
  nodes[first].next_sibling = *node;
  return map_put(&tree->later_children, key, *node);
}

void path_tree_free(PathTree *tree) {
  array_free(&tree->nodes);
  map_free(&tree->later_children);
}

/* A node with all that is below it. */
typedef struct {
  Weight period;
  uint32_t samples, rows_below;
  uint32_t row, depth; /* known once its parent is placed */
} Subtree;

typedef struct {
  const Subtree *subtree;
  const Function *function;
  uint32_t node;
} Sibling;

typedef struct {
  const PathTree *tree;
  const Functions *functions;
  Subtree *subtrees;
  ARRAY(Sibling) siblings;
} Lister;

static int add_up(Lister *lister, uint32_t *row_count, Job *job) {
  for (uint32_t id = lister->tree->nodes.count; id-- > 0;) {
    TRY(job_poll_at(job, id));
    const PathNode *node = &lister->tree->nodes.items[id];
    Subtree *own = &lister->subtrees[id];
    own->period += node->self_period;
    own->samples += node->self_samples;
    if (node->parent == NO_ID) continue;
    Subtree *parent = &lister->subtrees[node->parent];
    parent->period += own->period;
    parent->samples += own->samples;
    parent->rows_below += own->rows_below + 1;
    ++*row_count;
  }
  return SQLITE_OK;
}

static int compare_siblings(const void *left, const void *right) {
  const Sibling *a = left, *b = right;
  int order = COMPARE(b->subtree->period, a->subtree->period);
  if (!order) order = strcmp(function_name(a->function), function_name(b->function));
  return order ? order : strcmp(a->function->module, b->function->module);
}

static int place_children(Lister *lister, uint32_t first_child, uint32_t row, uint32_t depth) {
  const PathNode *nodes = lister->tree->nodes.items;
  lister->siblings.count = 0;
  for (uint32_t id = first_child; id != NO_ID; id = nodes[id].next_sibling) {
    /* A root that stands for the matches has no function, and no sibling to be compared with. */
    const Function *function = nodes[id].function == NO_ID ? NULL : &lister->functions->items[nodes[id].function];
    TRY(array_push(&lister->siblings, (Sibling){&lister->subtrees[id], function, id}));
  }
  if (lister->siblings.count > 1) array_sort(&lister->siblings, compare_siblings);
  for (uint32_t i = 0; i < lister->siblings.count; i++) {
    Subtree *child = &lister->subtrees[lister->siblings.items[i].node];
    child->row = row;
    child->depth = depth;
    row += child->rows_below + 1;
  }
  return SQLITE_OK;
}

/* The size of each subtree tells where its rows go, so one pass without recursion places them all. An event's nodes
 * come right after its top node. */
static int list_rows(Lister *lister, CallTree *out, Job *job) {
  uint32_t row_count = 0, event = 0;
  TRY(add_up(lister, &row_count, job));
  TRY(array_reserve(&out->rows, row_count));
  for (uint32_t id = 0; id < lister->tree->nodes.count; id++) {
    TRY(job_poll_at(job, id));
    const PathNode *node = &lister->tree->nodes.items[id];
    Subtree *own = &lister->subtrees[id];
    if (node->parent == NO_ID) {
      event = node->function;
      own->row = NO_ID;
      TRY(place_children(lister, node->first_child, out->rows.count, 0));
      out->rows.count += own->rows_below;
      continue;
    }
    out->rows.items[own->row] = (TreeRow){own->period,
                                          node->self_period,
                                          own->samples,
                                          node->self_samples,
                                          node->function,
                                          event,
                                          lister->subtrees[node->parent].row,
                                          own->depth};
    TRY(place_children(lister, node->first_child, own->row + 1, own->depth + 1));
  }
  return SQLITE_OK;
}

int path_tree_list(const PathTree *tree, const Functions *functions, CallTree *out, Job *job) {
  Lister lister = {tree, functions, items_new_filled(tree->nodes.count, sizeof(Subtree), 0)};
  int rc = lister.subtrees ? list_rows(&lister, out, job) : SQLITE_NOMEM;
  sqlite3_free(lister.subtrees);
  array_free(&lister.siblings);
  return rc;
}
