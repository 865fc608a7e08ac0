/* Sums over the subtrees of a forest, in linear time: the aggregate _tree_nodes(id, parent_id, value) and the table
 * function _tree_totals(nodes). */
#include "ext/core/packed.h"
#include "vtab/base/map.h"

typedef struct {
  int64_t id, parent_id; /* a root is its own parent */
  PackedNumber value;
} TreeNode;

static const PackedKind tree_kind = {"TREE   1", sizeof(TreeNode), "_tree_nodes(id, parent_id, value)"};

typedef struct {
  int64_t id;
  Weight total;
  uint32_t parent, children_left;
} Total;

static int nodes_step(Call *call) {
  sqlite3_value **arguments = call->arguments;
  TreeNode node = {0};
  bool is_root = call_is_null(call, 1);
  if (!value_as_integer(arguments[0], &node.id) || !(is_root || value_as_integer(arguments[1], &node.parent_id))) {
    return job_fail(&call->job,
                    "a node of the tree has an id or parent_id that is not an integer; leave such rows out");
  }
  if (is_root) node.parent_id = node.id;
  TRY(call_packed_number(call, 2, "value", &node.value));
  return packed_append(call, &node, sizeof node);
}

const SqlFunction tree_functions[] = {
    {"_tree_nodes", 3, 3, PURE, nodes_step, PACKED_AGGREGATE(tree_kind)},
    {0},
};

static TreeNode node_at(const uint8_t *nodes, uint32_t index) {
  TreeNode node;
  memcpy(&node, nodes + index * sizeof node, sizeof node);
  return node;
}

static int link_parents(const uint8_t *nodes, Total *totals, uint32_t count, Map *by_id, Job *job) {
  for (uint32_t i = 0; i < count; i++) {
    TreeNode node = node_at(nodes, i);
    totals[i] = (Total){node.id, packed_weight(&node.value)};
    TRY(job_poll_at(job, i));
    TRY(map_put(by_id, (Key){(uint64_t)node.id, 0}, i));
    if (by_id->count == i)
      return job_fail(job, "the tree has the id %" PRId64 " twice; give each node one row", node.id);
  }
  for (uint32_t i = 0; i < count; i++) {
    uint32_t parent = map_get(by_id, (Key){(uint64_t)node_at(nodes, i).parent_id, 0});
    totals[i].parent = parent == i ? NO_ID : parent;
    if (totals[i].parent != NO_ID) totals[parent].children_left++;
  }
  return SQLITE_OK;
}

/* A node adds its total to its parent's once all its children have done so. Its children_left then becomes NO_ID. */
static int add_up(Total *totals, uint32_t count, Job *job) {
  for (uint32_t i = 0; i < count; i++) {
    for (Total *node = &totals[i]; !node->children_left; node = &totals[node->parent]) {
      node->children_left = NO_ID;
      if (node->parent == NO_ID) break;
      totals[node->parent].total += node->total;
      totals[node->parent].children_left--;
    }
  }
  for (uint32_t i = 0; i < count; i++) {
    if (totals[i].children_left != NO_ID)
      return job_fail(job, "the node %" PRId64 " is its own ancestor; a tree has no cycles", totals[i].id);
  }
  return SQLITE_OK;
}

static int open_totals(Rows *rows) {
  Packed nodes;
  TRY(packed_read(rows, 0, &tree_kind, &nodes));
  rows->count = nodes.count;
  rows->item_size = sizeof(Total);
  Total *totals = items_new(rows->count, sizeof(Total));
  rows->items = totals;
  rows->owns_items = true;
  Map by_id = {0};
  int rc = totals ? link_parents(nodes.items, totals, rows->count, &by_id, rows->job) : SQLITE_NOMEM;
  map_free(&by_id);
  return rc ? rc : add_up(totals, rows->count, rows->job);
}

static Cell get_id(const At *at) { return cell_integer(((const Total *)at_item(at))->id); }

static const Column total_columns[] = {
    {"node_id", "INTEGER", get_id},
    {"total", "INTEGER", FIELD(Total, total), COMMON},
    {0},
};
const Table tree_totals_table = {
    "_tree_totals",         total_columns, .typical_rows = 100000, open_totals, .arguments = {"tree_nodes"},
    .required_arguments = 1};
