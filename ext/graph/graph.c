#include "ext/graph/graph.h"

int graph_expect_ids(Graph *graph, int64_t lowest, int64_t highest, uint64_t count) {
  uint64_t last_offset = (uint64_t)highest - (uint64_t)lowest;
  if (last_offset >= MIN(4 * count, MAX_ALLOCATION / sizeof(uint32_t))) return SQLITE_OK;
  if (!(graph->node_by_offset = items_new_filled(last_offset + 1, sizeof(uint32_t), FILL_NO_ID))) return SQLITE_NOMEM;
  graph->lowest_id = (uint64_t)lowest;
  graph->offset_count = last_offset + 1;
  return SQLITE_OK;
}

void graph_forget_ids(Graph *graph) {
  sqlite3_free(graph->node_by_offset);
  graph->node_by_offset = NULL;
  graph->offset_count = 0;
  map_free(&graph->node_by_id);
}

int graph_finish(Graph *graph) {
  uint32_t nodes = graph->ids.count, edges = graph->edges.count;
  uint32_t *first_edge = graph->first_edge = items_new_filled(nodes + 1, sizeof *first_edge, 0);
  graph->seen_in = items_new_filled(nodes, sizeof *graph->seen_in, 0);
  graph->dests = items_new(edges, sizeof *graph->dests);
  Weight *weights = items_new(graph->weights.count, sizeof *weights);
  if (!first_edge || !graph->seen_in || !graph->dests || !weights) {
    sqlite3_free(weights);
    return SQLITE_NOMEM;
  }
  for (uint32_t i = 0; i < edges; i++) first_edge[graph->edges.items[i].source]++;
  for (uint32_t node = 0; node < nodes; node++) first_edge[node + 1] += first_edge[node];
  for (uint32_t i = edges; i-- > 0;) {
    uint32_t place = --first_edge[graph->edges.items[i].source];
    graph->dests[place] = graph->edges.items[i].dest;
    if (graph->weights.count) weights[place] = graph->weights.items[i];
  }
  sqlite3_free(graph->weights.items);
  graph->weights.items = weights;
  array_free(&graph->edges);
  graph_next_round(graph);
  return SQLITE_OK;
}

void graph_free(Graph *graph) {
  array_free(&graph->ids);
  graph_forget_ids(graph);
  array_free(&graph->edges);
  array_free(&graph->weights);
  sqlite3_free(graph->first_edge);
  sqlite3_free(graph->dests);
  sqlite3_free(graph->seen_in);
  array_free(&graph->path);
  array_free(&graph->visits);
}

static bool is_seen(const Graph *graph, uint32_t node) { return graph->seen_in[node] == graph->round; }

static int visit(Graph *graph, Visit next, Job *job) {
  if (graph->visits.count == MAX_VISITS) {
    return job_fail(job, "the search gives more than %d rows, which is the limit; use fewer roots or lower targets",
                    MAX_VISITS);
  }
  TRY(job_poll_at(job, graph->visits.count));
  graph->seen_in[next.node] = graph->round;
  return array_push(&graph->visits, next);
}

int graph_search_breadth_first(Graph *graph, const IdArray *starts, Job *job) {
  uint32_t next = graph->visits.count;
  for (uint32_t i = 0; i < starts->count; i++) {
    uint32_t start = starts->items[i];
    if (!is_seen(graph, start)) TRY(visit(graph, (Visit){start, NO_ID, start}, job));
  }
  for (; next < graph->visits.count; next++) {
    Visit from = graph->visits.items[next];
    for (uint32_t edge = graph->first_edge[from.node]; edge < graph->first_edge[from.node + 1]; edge++) {
      uint32_t dest = graph->dests[edge];
      if (!is_seen(graph, dest)) TRY(visit(graph, (Visit){dest, from.node, from.start}, job));
    }
  }
  return SQLITE_OK;
}

static int descend(Graph *graph, Visit next, Job *job) {
  TRY(visit(graph, next, job));
  return array_push(&graph->path, (PathStep){next.node, graph->first_edge[next.node]});
}

int graph_search_depth_first(Graph *graph, uint32_t start, const Budget *budget, Job *job) {
  if (is_seen(graph, start)) return SQLITE_OK;
  graph->path.count = 0;
  TRY(descend(graph, (Visit){start, NO_ID, start}, job));
  Weight total = 0;
  for (uint64_t steps = 0; graph->path.count; steps++) {
    TRY(job_poll_at(job, steps));
    PathStep *step = array_last(&graph->path);
    if (step->next == graph->first_edge[step->node + 1]) {
      graph->path.count--;
      continue;
    }
    uint32_t edge = step->next++;
    Visit next = {graph->dests[edge], step->node, start};
    if (is_seen(graph, next.node)) continue;
    if (budget) {
      total += graph->weights.items[edge];
      if (total > budget->target) return budget->keeps_last ? visit(graph, next, job) : SQLITE_OK;
    }
    TRY(descend(graph, next, job));
  }
  return SQLITE_OK;
}
