/* The top-down and the bottom-up tree of functions. Functions with the same name and module share a node, and events
 * are never added together. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

typedef enum { CALLEES, CALLERS } TreeDirection;

typedef struct {
  Weight period, self_period; /* `self_period` is that of the paths that end at this node */
  uint32_t samples, self_samples;
  uint32_t function; /* NO_ID for a root that stands for all matches */
  uint32_t event, parent, depth;
} TreeRow;

typedef struct {
  ARRAY(TreeRow) rows; /* by event, then depth first with the heaviest child first */
  StackTallies tallies;
} CallTree;

/* `is_match` flags the functions that form the root, or is NULL for the whole tree. A NULL selection means all samples.
 * The caller zeroes the tree, and frees it whatever happens. */
int call_tree_build(CallTree *tree, const Shown *shown, const Stacks *stacks, const Selection *selection,
                    TreeDirection direction, const bool *is_match, Job *job);
void call_tree_free(CallTree *tree);
