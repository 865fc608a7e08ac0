/* The tree of stacks as a saved file stores it. format.sql explains runs. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/base/sort.h"

typedef struct {
  uint32_t frame, depth, run, user_frame;
} CallsiteRow;

typedef struct {
  uint32_t run, above, last;
} RunRow;

/* Each list is in the order of its table's key, since SQLite appends a row much faster than it inserts one. */
typedef struct {
  ARRAY(CallsiteRow) callsites;
  uint64_t *hashes; /* of each callsite's text */
  ARRAY(RunRow) runs;
  IdArray sampled; /* one callsite for each distinct stack text that has samples, by signed hash */
} TreeLayout;

/* Free it even after a failure. */
int tree_layout_build(TreeLayout *layout, const Stacks *stacks, Job *job);
void tree_layout_free(TreeLayout *layout);
