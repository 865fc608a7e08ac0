/* A directed graph over any 64-bit ids, and searches in it. Nothing recurses, so depth costs no C stack. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/job.h"
#include "vtab/base/map.h"

enum { MAX_VISITS = 100 * 1000 * 1000 };

typedef struct {
  uint32_t source, dest;
} Edge;

/* `parent` is NO_ID at a start. */
typedef struct {
  uint32_t node, parent, start;
} Visit;

/* A node on the path of a depth-first search, and the next of its edges to try. */
typedef struct {
  uint32_t node, next;
} PathStep;

/* Zero-initialise, add nodes and edges, finish, then search. Nodes are numbered in order of appearance. */
typedef struct {
  ARRAY(int64_t) ids;
  uint64_t lowest_id, offset_count;
  uint32_t *node_by_offset; /* for the ids from `lowest_id` on */
  Map node_by_id;           /* for the others */
  ARRAY(Edge) edges;        /* until it is finished */
  ARRAY(Weight) weights;    /* for each edge, or empty */

  uint32_t *first_edge; /* for each node, and one more */
  uint32_t *dests;      /* ordered by source, then by appearance, as `weights` now is */
  uint32_t *seen_in;    /* for each node, the last round that visited it */
  uint32_t round;
  ARRAY(PathStep) path;
  ARRAY(Visit) visits;
} Graph;

/* Call this before adding nodes, to say that most ids will lie in this range and that there will be at most `count`. If
 * the ids are dense, an array then finds them, which is several times quicker than the map. */
int graph_expect_ids(Graph *graph, int64_t lowest, int64_t highest, uint64_t count);

/* NO_ID if no node has the id. */
static inline uint32_t graph_find(const Graph *graph, int64_t id) {
  uint64_t offset = (uint64_t)id - graph->lowest_id;
  return offset < graph->offset_count ? graph->node_by_offset[offset]
                                      : map_get(&graph->node_by_id, (Key){(uint64_t)id, 0});
}

/* Adds the node if it is new. */
static inline int graph_node(Graph *graph, int64_t id, uint32_t *node) {
  if ((*node = graph_find(graph, id)) != NO_ID) return SQLITE_OK;
  *node = graph->ids.count;
  TRY(array_push(&graph->ids, id));
  uint64_t offset = (uint64_t)id - graph->lowest_id;
  if (offset >= graph->offset_count) return map_put(&graph->node_by_id, (Key){(uint64_t)id, 0}, *node);
  graph->node_by_offset[offset] = *node;
  return SQLITE_OK;
}

/* Saves memory once no more nodes will be looked up. */
void graph_forget_ids(Graph *graph);

int graph_finish(Graph *graph);
void graph_free(Graph *graph);

/* Searches append to `visits`, and pass over the nodes that this round has seen. */
static inline void graph_next_round(Graph *graph) { graph->round++; }

int graph_search_breadth_first(Graph *graph, const IdArray *starts, Job *job);

/* A search ends once the weights of the edges that it took add up to more than `target`. */
typedef struct {
  Weight target;
  bool keeps_last; /* whether the node that exceeded the target is still visited */
} Budget;

/* Visits the nodes in preorder. `budget` may be NULL. */
int graph_search_depth_first(Graph *graph, uint32_t start, const Budget *budget, Job *job);
