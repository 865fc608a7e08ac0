/* A tree of call paths, with the samples that end at each node. Each event has a top node, which stands for no function
 * and becomes no row. */
#pragma once

#include "vtab/analysis/call_tree.h"

/* A parent's id is below its children's. */
typedef struct {
  Weight self_period;
  uint32_t self_samples;
  uint32_t parent;   /* NO_ID in a top node */
  uint32_t function; /* in a top node, this holds the event */
  uint32_t first_child, first_function, next_sibling;
} PathNode;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(PathNode) nodes;
  Map later_children; /* by parent and function; a first child is not here, since most nodes have no other */
} PathTree;

static inline int path_tree_add(PathTree *tree, uint32_t parent, uint32_t function, uint32_t *id) {
  *id = tree->nodes.count;
  return array_push(&tree->nodes,
                    (PathNode){.parent = parent, .function = function, .first_child = NO_ID, .next_sibling = NO_ID});
}

/* The slow part of path_tree_descend. */
int path_tree_find_child(PathTree *tree, uint32_t function, uint32_t *node);

/* Moves *node to its child for the function, which is added if it is new. */
static inline int path_tree_descend(PathTree *tree, uint32_t function, uint32_t *node) {
  const PathNode *parent = &tree->nodes.items[*node];
  if (parent->first_child == NO_ID || parent->first_function != function)
    return path_tree_find_child(tree, function, node);
  *node = parent->first_child;
  return SQLITE_OK;
}

/* Fills `out->rows` from the tree. */
int path_tree_list(const PathTree *tree, const Functions *functions, CallTree *out, Job *job);
void path_tree_free(PathTree *tree);
