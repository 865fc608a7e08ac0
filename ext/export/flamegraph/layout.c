/* The bottom-up tree can be far larger than the top-down one, so a frame's children are computed only if the frame is
 * drawn. */
#include "ext/export/flamegraph/layout.h"

/* This share of the whole width is about a tenth of a pixel. */
#define NARROWEST_FRAME (1.0 / 11800)

static Weight sum_of(const Weight *weights) { return weights[0] + weights[1]; }

static void add_weights(Weight *sums, const Weight *more) {
  for (int side = 0; side < MAX_WEIGHTS; side++) sums[side] += more[side];
}

static bool comes_first(const FlameFrame *a, const FlameFrame *b) {
  if (a->width != b->width) return a->width > b->width;
  return a->depth != b->depth ? a->depth < b->depth : a->x < b->x;
}

static int push_waiting(FlameLayout *layout, FlameFrame frame) {
  TRY(array_push(&layout->waiting, frame));
  FlameFrame *heap = layout->waiting.items;
  uint32_t at = layout->waiting.count - 1;
  for (; at && comes_first(&frame, &heap[(at - 1) / 2]); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
  heap[at] = frame;
  return SQLITE_OK;
}

static FlameFrame pop_waiting(FlameLayout *layout) {
  FlameFrame *heap = layout->waiting.items;
  uint32_t count = --layout->waiting.count, at = 0;
  FlameFrame first = heap[0], last = heap[count];
  for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
    if (!comes_first(&heap[child], &last)) break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return first;
}

static void add_member(FlameLayout *layout, uint32_t *list, uint32_t node) {
  layout->next_member[node] = *list;
  *list = node;
}

static int start_top_down(FlameLayout *layout, FlameFrame *root) {
  const StackNode *nodes = layout->tree->nodes.items;
  uint32_t count = layout->tree->nodes.count;
  Subtree *subtrees = layout->subtrees = items_new(count, sizeof *subtrees);
  if (!subtrees) return SQLITE_NOMEM;
  for (uint32_t id = 0; id < count; id++) subtrees[id] = (Subtree){{nodes[id].weights[0], nodes[id].weights[1]}, NO_ID};
  for (uint32_t id = count - 1; id > TREE_ROOT; id--) {
    TRY(job_poll_at(layout->job, id));
    add_weights(subtrees[nodes[id].parent].weights, subtrees[id].weights);
    add_member(layout, &subtrees[nodes[id].parent].first_child, id);
  }
  add_weights(root->weights, subtrees[TREE_ROOT].weights);
  root->members = subtrees[TREE_ROOT].first_child;
  return SQLITE_OK;
}

static int start_bottom_up(FlameLayout *layout, FlameFrame *root) {
  const StackTree *tree = layout->tree;
  layout->next_step = items_new(tree->nodes.count, sizeof(uint32_t));
  layout->child_of_name = items_new_filled(tree->names.count, sizeof(uint32_t), FILL_NO_ID);
  if (!layout->next_step || !layout->child_of_name) return SQLITE_NOMEM;
  for (uint32_t id = tree->nodes.count - 1; id > TREE_ROOT; id--) {
    TRY(job_poll_at(layout->job, id));
    if (sum_of(tree->nodes.items[id].weights) <= 0) continue;
    layout->next_step[id] = id;
    add_weights(root->weights, tree->nodes.items[id].weights);
    add_member(layout, &root->members, id);
  }
  return SQLITE_OK;
}

int flame_layout_start(FlameLayout *layout) {
  if (!layout->tree->nodes.count) return SQLITE_OK;
  if (!(layout->next_member = items_new(layout->tree->nodes.count, sizeof(uint32_t)))) return SQLITE_NOMEM;
  FlameFrame root = {.name = "all", .width = 1, .members = NO_ID};
  TRY(layout->is_bottom_up ? start_bottom_up(layout, &root) : start_top_down(layout, &root));
  add_weights(layout->totals, root.weights);
  return sum_of(root.weights) > 0 ? push_waiting(layout, root) : SQLITE_OK;
}

void flame_layout_free(FlameLayout *layout) {
  array_free(&layout->waiting);
  array_free(&layout->children);
  sqlite3_free(layout->next_member);
  sqlite3_free(layout->subtrees);
  sqlite3_free(layout->next_step);
  sqlite3_free(layout->child_of_name);
}

static int find_callees(FlameLayout *layout, const FlameFrame *frame) {
  const StackTree *tree = layout->tree;
  for (uint32_t id = frame->members; id != NO_ID; id = layout->next_member[id]) {
    TRY(job_poll_at(layout->job, layout->steps++));
    const Subtree *callee = &layout->subtrees[id];
    TRY(array_push(&layout->children, (FlameFrame){{callee->weights[0], callee->weights[1]},
                                                   tree->names.items[tree->nodes.items[id].name],
                                                   .members = callee->first_child}));
  }
  return SQLITE_OK;
}

/* Groups the stacks that pass through the frame by the name of their next caller. Each group is a child. */
static int find_callers(FlameLayout *layout, const FlameFrame *frame) {
  const StackNode *nodes = layout->tree->nodes.items;
  for (uint32_t leaf = frame->members, next; leaf != NO_ID; leaf = next) {
    TRY(job_poll_at(layout->job, layout->steps++));
    next = layout->next_member[leaf];
    if (layout->next_step[leaf] == TREE_ROOT) continue;
    const StackNode *step = &nodes[layout->next_step[leaf]];
    uint32_t *child = &layout->child_of_name[step->name];
    const char *name = layout->tree->names.items[step->name];
    if (*child >= layout->children.count || layout->children.items[*child].name != name) {
      *child = layout->children.count;
      TRY(array_push(&layout->children, (FlameFrame){.name = name, .members = NO_ID}));
    }
    add_weights(layout->children.items[*child].weights, nodes[leaf].weights);
    add_member(layout, &layout->children.items[*child].members, leaf);
    layout->next_step[leaf] = step->parent;
  }
  return SQLITE_OK;
}

static int compare_names(const void *left, const void *right) {
  return strcmp(((const FlameFrame *)left)->name, ((const FlameFrame *)right)->name);
}

static int compare_widths(const void *left, const void *right) {
  int order = COMPARE(((const FlameFrame *)right)->width, ((const FlameFrame *)left)->width);
  return order ? order : compare_names(left, right);
}

/* Top-down, siblings are sorted by name. Bottom-up there are too many for a reader to search, so the widest come
 * first. */
static int place_children(FlameLayout *layout, const FlameFrame *parent) {
  FlameFrame *children = layout->children.items;
  uint32_t count = 0;
  for (uint32_t i = 0; i < layout->children.count; i++) {
    children[i].width = (double)(sum_of(children[i].weights) / sum_of(layout->totals));
    if (children[i].width >= NARROWEST_FRAME) children[count++] = children[i];
  }
  items_sort(children, count, sizeof *children, layout->is_bottom_up ? compare_widths : compare_names);
  for (uint32_t i = 0; i < count; i++) {
    children[i].x = i ? children[i - 1].x + children[i - 1].width : parent->x;
    children[i].depth = parent->depth + 1;
    TRY(push_waiting(layout, children[i]));
  }
  return SQLITE_OK;
}

int flame_layout_next(FlameLayout *layout, FlameFrame *frame) {
  *frame = pop_waiting(layout);
  layout->children.count = 0;
  TRY(layout->is_bottom_up ? find_callers(layout, frame) : find_callees(layout, frame));
  return place_children(layout, frame);
}
