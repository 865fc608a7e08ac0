#include "ext/graph/dominators.h"

/* In this file a node is known by its rank, which is its place in preorder. The root's is 0. */
typedef struct {
  uint32_t ancestor; /* the search's parent, until paths are compressed */
  uint32_t least;    /* the node of least semidominator on the way there */
  uint32_t least_semi;
} Link;

typedef struct {
  uint32_t semi, dominator;
  uint32_t first_waiting, next_waiting; /* lists of the nodes that share a semidominator */
} Ranked;

typedef struct {
  Link *links;
  Ranked *nodes;
  uint32_t *rank_of;                /* by the graph's node */
  uint32_t *first_source, *sources; /* the edges that lead to each rank */
  uint32_t *path;
} Dominators;

static int reverse_edges(Dominators *work, const Graph *graph, Job *job) {
  uint32_t count = graph->visits.count;
  for (uint32_t rank = 0; rank < count; rank++) work->rank_of[graph->visits.items[rank].node] = rank;
  for (int is_filling = false; is_filling <= true; is_filling++) {
    for (uint32_t node = 0; node < graph->ids.count; node++) {
      TRY(job_poll_at(job, node));
      if (work->rank_of[node] == NO_ID) continue;
      for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
        uint32_t *first = &work->first_source[work->rank_of[graph->dests[edge]]];
        if (is_filling) {
          work->sources[--*first] = work->rank_of[node];
        } else {
          ++*first;
        }
      }
    }
    for (uint32_t rank = 0; !is_filling && rank < count; rank++)
      work->first_source[rank + 1] += work->first_source[rank];
  }
  return SQLITE_OK;
}

/* Compresses the path from `rank` up through the finished nodes, which are those with a rank greater than `unfinished`.
 * Gives the link of `rank`. */
static const Link *compress(Dominators *work, uint32_t rank, uint32_t unfinished) {
  Link *links = work->links;
  uint32_t depth = 0;
  for (uint32_t at = rank; links[at].ancestor > unfinished; at = links[at].ancestor) work->path[depth++] = at;
  while (depth) {
    Link *link = &links[work->path[--depth]], above = links[link->ancestor];
    if (above.least_semi < link->least_semi) *link = above;
    link->ancestor = above.ancestor;
  }
  return &links[rank];
}

/* Gives each node whose semidominator is `rank` either its dominator, or an earlier node that has the same
 * dominator. */
static void settle_waiting(Dominators *work, uint32_t rank) {
  for (uint32_t at = work->nodes[rank].first_waiting; at != NO_ID; at = work->nodes[at].next_waiting) {
    const Link *link = compress(work, at, rank);
    work->nodes[at].dominator = link->least_semi < rank ? link->least : rank;
  }
}

static void find_semidominator(Dominators *work, uint32_t rank) {
  uint32_t semi = rank;
  for (uint32_t edge = work->first_source[rank]; edge < work->first_source[rank + 1]; edge++) {
    uint32_t source = work->sources[edge];
    uint32_t candidate = source <= rank ? source : compress(work, source, rank)->least_semi;
    semi = MIN(semi, candidate);
  }
  work->nodes[rank].semi = work->links[rank].least_semi = semi;
  work->nodes[rank].next_waiting = work->nodes[semi].first_waiting;
  work->nodes[semi].first_waiting = rank;
}

static int find_dominators(Dominators *work, Graph *graph, Job *job) {
  Visit *visits = graph->visits.items;
  uint32_t count = graph->visits.count;
  TRY(reverse_edges(work, graph, job));
  for (uint32_t rank = 1; rank < count; rank++) work->links[rank] = (Link){work->rank_of[visits[rank].parent], rank};
  for (uint32_t rank = count - 1; rank > 0; rank--) {
    TRY(job_poll_at(job, rank));
    settle_waiting(work, rank);
    find_semidominator(work, rank);
  }
  settle_waiting(work, 0);
  for (uint32_t rank = 1; rank < count; rank++) {
    Ranked *node = &work->nodes[rank];
    if (node->dominator != node->semi) node->dominator = work->nodes[node->dominator].dominator;
    visits[rank].parent = visits[node->dominator].node;
  }
  return SQLITE_OK;
}

int graph_find_dominators(Graph *graph, Job *job) {
  uint32_t count = graph->visits.count;
  Dominators work = {
      .links = items_new(count, sizeof(Link)),
      .nodes = items_new_filled(count, sizeof(Ranked), FILL_NO_ID),
      .rank_of = items_new_filled(graph->ids.count, sizeof(uint32_t), FILL_NO_ID),
      .first_source = items_new_filled(count + 1, sizeof(uint32_t), 0),
      .sources = items_new(graph->first_edge[graph->ids.count], sizeof(uint32_t)),
      .path = items_new(count, sizeof(uint32_t)),
  };
  bool has_room = work.links && work.nodes && work.rank_of && work.first_source && work.sources && work.path;
  int rc = has_room ? find_dominators(&work, graph, job) : SQLITE_NOMEM;
  sqlite3_free(work.links);
  sqlite3_free(work.nodes);
  sqlite3_free(work.rank_of);
  sqlite3_free(work.first_source);
  sqlite3_free(work.sources);
  sqlite3_free(work.path);
  return rc;
}
