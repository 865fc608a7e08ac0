/* Splits a tree into a forest for each group, in linear time: the aggregate _tree_grouped_nodes(id, parent_id,
 * group_key) and the table function _tree_partition(nodes). */
#include "ext/core/packed.h"
#include "ext/graph/graph_functions.h"

typedef struct {
  int64_t id, parent_id, group_key, is_root;
} GroupedNode;

static const PackedKind grouped_kind = {"GROUPS 1", sizeof(GroupedNode),
                                        "_tree_grouped_nodes(id, parent_id, group_key)"};

typedef struct {
  int64_t group_key;
  uint32_t group;
  uint32_t parent, parent_in_group;
} Member;

typedef struct {
  Graph graph;
  ARRAY(Member) members; /* by node */
  Map group_by_key;
  IdArray innermost; /* for each group, its last node on the way from the root */
} Partition;

static int nodes_step(Call *call) {
  GroupedNode node = {.is_root = call_is_null(call, 1)};
  TRY(call_node(call, 0, &node.id));
  if (!node.is_root) TRY(call_node(call, 1, &node.parent_id));
  if (!value_as_integer(call->arguments[2], &node.group_key)) {
    return job_fail(&call->job,
                    "the group_key of the node %" PRId64 " is %s, which is not an integer; number the groups", node.id,
                    value_for_message(call->arguments[2]));
  }
  return packed_append(call, &node, sizeof node);
}

const SqlFunction partition_functions[] = {
    {"_tree_grouped_nodes", 3, 3, PURE, nodes_step, PACKED_AGGREGATE(grouped_kind), .yields = true},
    {0},
};

static GroupedNode node_at(Packed nodes, uint32_t index) {
  GroupedNode node;
  memcpy(&node, nodes.items + index * sizeof node, sizeof node);
  return node;
}

/* Each row becomes the node of the same number. */
static int add_members(Partition *partition, Packed nodes, Job *job) {
  for (uint32_t i = 0; i < nodes.count; i++) {
    GroupedNode row = node_at(nodes, i);
    uint32_t node, group;
    TRY(job_poll_at(job, i));
    TRY(graph_node(&partition->graph, row.id, &node));
    if (node != i) return job_fail(job, "the tree has the id %" PRId64 " twice; give each node one row", row.id);
    TRY(map_intern(&partition->group_by_key, ((Key){(uint64_t)row.group_key, 0}), &partition->innermost, &group,
                   NO_ID));
    TRY(array_push(&partition->members, (Member){row.group_key, group, NO_ID, NO_ID}));
  }
  return SQLITE_OK;
}

static int link_members(Partition *partition, Packed nodes, uint32_t *root, Job *job) {
  Graph *graph = &partition->graph;
  *root = NO_ID;
  for (uint32_t i = 0; i < nodes.count; i++) {
    GroupedNode row = node_at(nodes, i);
    TRY(job_poll_at(job, i));
    if (row.is_root && *root != NO_ID) {
      return job_fail(job, "the tree has two roots, %" PRId64 " and %" PRId64 "; add a node above them",
                      graph->ids.items[*root], row.id);
    }
    if (row.is_root) *root = i;
    uint32_t parent = partition->members.items[i].parent = row.is_root ? NO_ID : graph_find(graph, row.parent_id);
    if (parent != NO_ID) TRY(array_push(&graph->edges, (Edge){parent, i}));
  }
  return *root == NO_ID ? job_fail(job, "the tree has no root; give one node a parent_id of NULL") : SQLITE_OK;
}

/* Finds each node's nearest ancestor in its own group. The visits are in preorder, so before each one, the nodes that
 * the search has left restore their groups' entries in `innermost`. */
static void find_parents_in_groups(Partition *partition) {
  Member *members = partition->members.items;
  uint32_t *innermost = partition->innermost.items, last = NO_ID;
  for (uint32_t i = 0; i < partition->graph.visits.count; i++) {
    Visit visit = partition->graph.visits.items[i];
    for (; last != visit.parent; last = members[last].parent)
      innermost[members[last].group] = members[last].parent_in_group;
    Member *member = &members[visit.node];
    member->parent_in_group = innermost[member->group];
    innermost[member->group] = last = visit.node;
  }
}

static int open_partition(Rows *rows) {
  Partition *partition = rows->state;
  Packed nodes;
  uint32_t root;
  TRY(packed_read(rows, 0, &grouped_kind, &nodes));
  if (!nodes.count) return SQLITE_OK;
  TRY(add_members(partition, nodes, rows->job));
  TRY(link_members(partition, nodes, &root, rows->job));
  TRY(graph_finish(&partition->graph));
  TRY(graph_search_depth_first(&partition->graph, root, NULL, rows->job));
  find_parents_in_groups(partition);
  return rows_use_array(rows, &partition->graph.visits);
}

static void clear_partition(void *state) {
  Partition *partition = state;
  graph_free(&partition->graph);
  array_free(&partition->members);
  map_free(&partition->group_by_key);
  array_free(&partition->innermost);
}

enum { ID, PARENT_ID, GROUP_KEY };

static Cell get_member(const At *at) {
  const Partition *partition = at->rows->state;
  uint32_t node = ((const Visit *)at_item(at))->node;
  if (at->column->parameter == GROUP_KEY) return cell_integer(partition->members.items[node].group_key);
  if (at->column->parameter == PARENT_ID) node = partition->members.items[node].parent_in_group;
  return node == NO_ID ? cell_null() : cell_integer(partition->graph.ids.items[node]);
}

static const Column partition_columns[] = {
    {"id", "INTEGER", get_member, ID},
    {"parent_id", "INTEGER", get_member, PARENT_ID},
    {"group_key", "INTEGER", get_member, GROUP_KEY, COMMON},
    {0},
};
const Table tree_partition_table = {
    "_tree_partition", partition_columns, .typical_rows = 100000,      open_partition,
    sizeof(Partition), clear_partition,   .arguments = {"tree_nodes"}, .required_arguments = 1};
