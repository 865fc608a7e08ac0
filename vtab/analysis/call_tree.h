/* The top-down and the bottom-up tree of functions. Namesakes in a module are one, and events are never summed. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

typedef enum { CALLEES, CALLERS } TreeDirection;

typedef struct {
  Weight period, self_period; /* self is the part of the paths that end here */
  uint32_t samples, self_samples;
  uint32_t function; /* NO_ID for a root that stands for all matches */
  uint32_t event, parent, depth;
} TreeRow;

typedef struct {
  ARRAY(TreeRow) rows; /* by event, then depth first with the heaviest child first */
  StackTallies tallies;
} CallTree;

/* `is_match` flags the functions that make the root, or is NULL for the whole tree. A NULL selection is all samples.
 * The caller zeroes the tree, and frees it whatever happens. */
int call_tree_build(CallTree *tree, const Shown *shown, const Stacks *stacks, const Selection *selection,
                    TreeDirection direction, const bool *is_match, Job *job);
void call_tree_free(CallTree *tree);
