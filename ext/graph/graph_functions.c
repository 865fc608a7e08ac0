/* The searches as table functions, and the aggregates that gather their edges and starts. */
#include "ext/graph/graph_functions.h"

#include "ext/core/packed.h"
#include "ext/graph/dominators.h"

/* The kinds without weights store only the fields before the PackedNumber. */
typedef struct {
  int64_t source, dest;
  PackedNumber weight;
} PackedEdge;

typedef struct {
  int64_t id;
  PackedNumber target;
} PackedStart;

static const PackedKind plain_edges = {"EDGES  1", offsetof(PackedEdge, weight), "graph_edges(source, dest)"};
static const PackedKind plain_starts = {"NODES  1", offsetof(PackedStart, target), "graph_nodes(id)"};
static const PackedKind weighted_edges = {"WEDGES 1", sizeof(PackedEdge),
                                          "_graph_weighted_edges(source, dest, weight)"};
static const PackedKind weighted_starts = {"WNODES 1", sizeof(PackedStart), "_graph_roots(id, target)"};

int call_node(Call *call, int index, int64_t *id) {
  if (value_as_integer(call->arguments[index], id)) return SQLITE_OK;
  return job_fail(&call->job, "%s got %s as a node, which is not an integer; leave such rows out, or number the nodes",
                  call->function->name, value_for_message(call->arguments[index]));
}

static int call_weight(Call *call, int index, int64_t node, PackedNumber *weight) {
  if (!call_is_null(call, index)) return call_packed_number(call, index, "weight", weight);
  return job_fail(&call->job, "the weight at the node %" PRId64 " is NULL; leave the row out, or use coalesce()", node);
}

static int edges_step(Call *call) {
  PackedEdge edge;
  if (call_is_null(call, 0) || call_is_null(call, 1)) return SQLITE_OK;
  TRY(call_node(call, 0, &edge.source));
  TRY(call_node(call, 1, &edge.dest));
  const PackedKind *kind = call->function->parameter;
  if (kind == &weighted_edges) TRY(call_weight(call, 2, edge.source, &edge.weight));
  return packed_append(call, &edge, kind->item_size);
}

static int starts_step(Call *call) {
  PackedStart start;
  TRY(call_node(call, 0, &start.id));
  const PackedKind *kind = call->function->parameter;
  if (kind == &weighted_starts) TRY(call_weight(call, 1, start.id, &start.target));
  return packed_append(call, &start, kind->item_size);
}

const SqlFunction graph_functions[] = {
    {"graph_edges", 2, 2, PURE, edges_step, PACKED_AGGREGATE(plain_edges)},
    {"graph_nodes", 1, 1, PURE, starts_step, PACKED_AGGREGATE(plain_starts)},
    {"_graph_weighted_edges", 3, 3, PURE, edges_step, PACKED_AGGREGATE(weighted_edges)},
    {"_graph_roots", 2, 2, PURE, starts_step, PACKED_AGGREGATE(weighted_starts)},
    {0},
};

typedef struct {
  Graph graph;
  IdArray starts;
  ARRAY(Weight) targets;
} Search;

static int expect_ids(Graph *graph, Packed edges, size_t item_size) {
  int64_t lowest = INT64_MAX, highest = INT64_MIN;
  for (uint32_t i = 0; i < edges.count; i++) {
    PackedEdge edge;
    memcpy(&edge, edges.items + i * item_size, offsetof(PackedEdge, weight));
    lowest = MIN(lowest, MIN(edge.source, edge.dest));
    highest = MAX(highest, MAX(edge.source, edge.dest));
  }
  return graph_expect_ids(graph, lowest, highest, 2 * (uint64_t)edges.count);
}

static int add_edges(const Rows *rows, const PackedKind *kind, Graph *graph) {
  Packed edges;
  TRY(packed_read(rows, 0, kind, &edges));
  TRY(expect_ids(graph, edges, kind->item_size));
  TRY(array_reserve(&graph->edges, edges.count));
  for (uint32_t i = 0; i < edges.count; i++) {
    const uint8_t *item = edges.items + i * kind->item_size;
    Edge *edge = &graph->edges.items[graph->edges.count++];
    TRY(job_poll_at(rows->job, i));
    TRY(graph_node(graph, (int64_t)load_u64(item + offsetof(PackedEdge, source), false), &edge->source));
    TRY(graph_node(graph, (int64_t)load_u64(item + offsetof(PackedEdge, dest), false), &edge->dest));
    if (kind == &weighted_edges) TRY(array_push(&graph->weights, packed_weight(item + offsetof(PackedEdge, weight))));
  }
  return SQLITE_OK;
}

int graph_add_edges(Graph *graph, const Rows *rows) { return add_edges(rows, &plain_edges, graph); }

static int add_starts(const Rows *rows, const PackedKind *kind, Search *search) {
  Packed starts;
  TRY(packed_read(rows, 1, kind, &starts));
  for (uint32_t i = 0; i < starts.count; i++) {
    const uint8_t *item = starts.items + i * kind->item_size;
    uint32_t node;
    TRY(job_poll_at(rows->job, i));
    TRY(graph_node(&search->graph, (int64_t)load_u64(item, false), &node));
    TRY(array_push(&search->starts, node));
    if (kind == &weighted_starts)
      TRY(array_push(&search->targets, packed_weight(item + offsetof(PackedStart, target))));
  }
  return SQLITE_OK;
}

static int read_graph(Rows *rows, bool is_weighted, Search **out) {
  Search *search = *out = rows->state;
  TRY(add_edges(rows, is_weighted ? &weighted_edges : &plain_edges, &search->graph));
  TRY(add_starts(rows, is_weighted ? &weighted_starts : &plain_starts, search));
  graph_forget_ids(&search->graph);
  return graph_finish(&search->graph);
}

static void clear_search(void *state) {
  Search *search = state;
  graph_free(&search->graph);
  array_free(&search->starts);
  array_free(&search->targets);
}

static int open_bfs(Rows *rows) {
  Search *search;
  TRY(read_graph(rows, false, &search));
  TRY(graph_search_breadth_first(&search->graph, &search->starts, rows->job));
  return rows_use_array(rows, &search->graph.visits);
}

/* The starts are searched from the last to the first, as in Perfetto. */
static int open_dfs(Rows *rows) {
  Search *search;
  TRY(read_graph(rows, false, &search));
  for (uint32_t i = search->starts.count; i-- > 0;)
    TRY(graph_search_depth_first(&search->graph, search->starts.items[i], NULL, rows->job));
  return rows_use_array(rows, &search->graph.visits);
}

static int open_bounded_dfs(Rows *rows) {
  Search *search;
  int64_t is_floor;
  if (!value_as_integer(rows->arguments[2], &is_floor))
    return job_fail(rows->job, "is_floor, the last argument of the bounded search, must be TRUE or FALSE");
  TRY(read_graph(rows, true, &search));
  for (uint32_t i = 0; i < search->starts.count; i++, graph_next_round(&search->graph)) {
    Budget budget = {search->targets.items[i], is_floor};
    TRY(graph_search_depth_first(&search->graph, search->starts.items[i], &budget, rows->job));
  }
  return rows_use_array(rows, &search->graph.visits);
}

static int open_dominators(Rows *rows) {
  Graph *graph = &((Search *)rows->state)->graph;
  int64_t root_id;
  TRY(graph_add_edges(graph, rows));
  if (!graph->edges.count) return SQLITE_OK;
  if (!value_as_integer(rows->arguments[1], &root_id)) {
    return job_fail(rows->job, "the root of the dominator tree is %s, which is not an integer; give a node's id",
                    value_for_message(rows->arguments[1]));
  }
  uint32_t root = graph_find(graph, root_id);
  graph_forget_ids(graph);
  TRY(graph_finish(graph));
  if (root != NO_ID) TRY(graph_search_depth_first(graph, root, NULL, rows->job));
  if (graph->visits.count < 2) {
    return job_fail(rows->job, "the root %" PRId64 " of the dominator tree reaches no other node; choose one that does",
                    root_id);
  }
  TRY(graph_find_dominators(graph, rows->job));
  return rows_use_array(rows, &graph->visits);
}

/* The column's parameter is the offset of a node in Visit. */
static Cell get_node(const At *at) {
  Cell node = get_field_id(at);
  return node.kind ? cell_integer(((const Search *)at->rows->state)->graph.ids.items[node.integer]) : node;
}

static const Column visit_columns[] = {
    {"root_node_id", "INTEGER", get_node, offsetof(Visit, start)},
    {"node_id", "INTEGER", get_node, offsetof(Visit, node)},
    {"parent_node_id", "INTEGER", get_node, offsetof(Visit, parent)},
    {0},
};

static const Column dominator_columns[] = {
    {"node_id", "INTEGER", get_node, offsetof(Visit, node)},
    {"dominator_node_id", "INTEGER", get_node, offsetof(Visit, parent)},
    {0},
};

#define SEARCH_TABLE(name, columns, open, count, ...)                                                      \
  {                                                                                                        \
    name, columns, .typical_rows = 100000, open, sizeof(Search), clear_search, .arguments = {__VA_ARGS__}, \
                   .required_arguments = count                                                             \
  }

const Table dfs_table = SEARCH_TABLE("graph_reachable_dfs", visit_columns + 1, open_dfs, 2, "in_edges", "in_nodes");
const Table bfs_table = SEARCH_TABLE("graph_reachable_bfs", visit_columns + 1, open_bfs, 2, "in_edges", "in_nodes");
const Table bounded_dfs_table =
    SEARCH_TABLE("_graph_bounded_dfs", visit_columns, open_bounded_dfs, 3, "in_edges", "in_roots", "in_is_floor");
const Table dominators_table =
    SEARCH_TABLE("_graph_dominators", dominator_columns, open_dominators, 2, "in_edges", "in_root");
