/* Immediate dominators by Lengauer and Tarjan's algorithm, with path compression: O(edges * log(nodes)). */
#pragma once

#include "ext/graph/graph.h"

/* `visits` must hold one depth-first search. Replaces the parent of each with its immediate dominator. */
int graph_find_dominators(Graph *graph, Job *job);
