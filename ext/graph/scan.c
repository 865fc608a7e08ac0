#include "ext/graph/scan.h"

/* These stand in for a height that is not known yet. */
#define UNMEASURED NO_ID
#define ON_PATH (NO_ID - 1)

static int descend(Scan *scan, uint32_t node) {
  scan->heights[node] = ON_PATH;
  return array_push(&scan->graph.path, (PathStep){node, scan->graph.first_edge[node]});
}

static uint32_t height_from_dests(const Scan *scan, uint32_t node) {
  const Graph *graph = &scan->graph;
  uint32_t height = 0;
  for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
    height = MAX(height, scan->heights[graph->dests[edge]] + 1);
  return height;
}

/* Finds the height of each node that `start` reaches. A cycle elsewhere does no harm. */
static int measure_heights(Scan *scan, uint32_t start, Job *job) {
  Graph *graph = &scan->graph;
  if (!scan->heights && !(scan->heights = items_new_filled(graph->ids.count, sizeof(uint32_t), FILL_NO_ID)))
    return SQLITE_NOMEM;
  if (scan->heights[start] == UNMEASURED) TRY(descend(scan, start));
  for (uint64_t steps = 0; graph->path.count; steps++) {
    TRY(job_poll_at(job, steps));
    PathStep *step = array_last(&graph->path);
    if (step->next == graph->first_edge[step->node + 1]) {
      scan->heights[step->node] = height_from_dests(scan, step->node);
      graph->path.count--;
      continue;
    }
    uint32_t dest = graph->dests[step->next++];
    if (scan->heights[dest] == ON_PATH) {
      return job_fail(job,
                      "an aggregating scan needs a graph without cycles, and the node %lld is on one; "
                      "remove an edge, or use _graph_scan! with a step that filters",
                      (long long)graph->ids.items[dest]);
    }
    if (scan->heights[dest] == UNMEASURED) TRY(descend(scan, dest));
  }
  return SQLITE_OK;
}

static int fail_as_too_large(const char *what, Job *job) {
  return job_fail(job, "the scan has more than %d %s, which is the limit; make its step filter or group them",
                  MAX_VISITS, what);
}

static int send(Scan *scan, Message message, Job *job) {
  if (scan->waiting_count == MAX_VISITS) return fail_as_too_large("messages under way", job);
  TRY(job_poll_at(job, scan->waiting_count++));
  uint32_t height = scan->is_aggregating ? scan->heights[message.node] : 0;
  while (scan->waiting.count <= height) TRY(array_push(&scan->waiting, (Batch){0}));
  return array_push(&scan->waiting.items[height], message);
}

static int keep_row(Scan *scan, int64_t id, const Cell *values, Job *job) {
  if (scan->ids.count == MAX_VISITS) return fail_as_too_large("rows", job);
  TRY(job_poll_at(job, scan->ids.count));
  for (uint32_t i = 0; i < scan->column_count; i++) {
    Cell cell = values[i];
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    bool has_bytes = cell.kind == CELL_SIZED_TEXT || cell.kind == CELL_BLOB;
    if (has_bytes && !(cell.text = arena_copy(&scan->bytes, cell.text, cell.size))) return SQLITE_NOMEM;
    TRY(chunked_push(&scan->values[i], cell));
  }
  return chunked_push(&scan->ids, id);
}

int scan_add_row(Scan *scan, int64_t id, const Cell *values, Job *job) {
  const Graph *graph = &scan->graph;
  uint32_t row = scan->ids.count, node = graph_find(graph, id);
  TRY(keep_row(scan, id, values, job));
  if (node == NO_ID) return SQLITE_OK;
  if (scan->is_aggregating) TRY(measure_heights(scan, node, job));
  for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
    TRY(send(scan, (Message){graph->dests[edge], row}, job));
  return SQLITE_OK;
}

void scan_next_batch(Scan *scan, Batch *batch) {
  array_free(batch);
  while (scan->waiting.count && !batch->count) *batch = scan->waiting.items[--scan->waiting.count];
  scan->waiting_count -= batch->count;
}

void scan_free(Scan *scan) {
  graph_free(&scan->graph);
  chunked_free(&scan->ids);
  for (uint32_t i = 0; i < scan->column_count; i++) chunked_free(&scan->values[i]);
  arena_free(&scan->bytes);
  sqlite3_free(scan->heights);
  for (uint32_t i = 0; i < scan->waiting.count; i++) array_free(&scan->waiting.items[i]);
  array_free(&scan->waiting);
}
