/* Pushes rows along the edges of a graph. A row that is sent is a message, and messages are handed out in batches. */
#pragma once

#include "ext/graph/graph.h"
#include "vtab/base/arena.h"
#include "vtab/engine/table.h"

enum { MAX_SCAN_COLUMNS = 16 }; /* apart from the id */

/* The values of `row`, on their way to `node`. */
typedef struct {
  uint32_t node, row;
} Message;

typedef ARRAY(Message) Batch;

/* Zero-initialise, finish the graph without forgetting its ids, and set the next two fields. */
typedef struct {
  Graph graph;
  uint32_t column_count;
  bool is_aggregating; /* whether a node's messages wait until all have arrived */

  CHUNKED(int64_t) ids; /* the rows so far */
  CHUNKED(Cell) values[MAX_SCAN_COLUMNS];
  Arena bytes;

  uint32_t *heights;    /* for each node, its longest path to a node without outgoing edges; made on first use */
  ARRAY(Batch) waiting; /* by the height of the destination, or just one if not aggregating */
  uint32_t waiting_count;
} Scan;

/* Copies a row to the result, and sends it along the edges that leave `id`. */
int scan_add_row(Scan *scan, int64_t id, const Cell *values, Job *job);

/* Replaces `batch` with the next one, which is empty at the end. */
void scan_next_batch(Scan *scan, Batch *batch);

void scan_free(Scan *scan);
