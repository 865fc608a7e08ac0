/* What the graph functions share. */
#pragma once

#include "ext/core/function.h"
#include "ext/graph/graph.h"

/* An argument that must be a node's id. */
int call_node(Call *call, int index, int64_t *id);

/* Adds the edges of the first argument, which is a value of graph_edges(). */
int graph_add_edges(Graph *graph, const Rows *rows);
