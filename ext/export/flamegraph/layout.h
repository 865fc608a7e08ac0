/* Gives a flame graph's frames one by one, widest first, so that the caller can stop once the picture is large
 * enough. */
#pragma once

#include "ext/export/stack_tree.h"

typedef struct {
  Weight weights[MAX_WEIGHTS]; /* of all stacks that pass through it */
  const char *name;
  double x, width; /* as shares of the whole */
  uint32_t depth;
  uint32_t members; /* the first of a list of nodes: its children, or bottom-up the leaves of its stacks */
} FlameFrame;

typedef struct {
  Weight weights[MAX_WEIGHTS];
  uint32_t first_child;
} Subtree;

/* Set `tree`, `is_bottom_up` and `job`, and zero the rest. */
typedef struct {
  const StackTree *tree;
  bool is_bottom_up;
  Job *job;
  Weight totals[MAX_WEIGHTS];
  ARRAY(FlameFrame) waiting;  /* a heap of the frames that can come next, since their parents have come */
  ARRAY(FlameFrame) children; /* of the frame at hand */
  uint32_t *next_member;      /* for each node */
  Subtree *subtrees;          /* top-down, for each node */
  uint32_t *next_step;        /* bottom-up, for each leaf: the node of its stack that the next row shows */
  uint32_t *child_of_name;    /* bottom-up: a place in `children`, which may be left over from an earlier frame */
  uint64_t steps;
} FlameLayout;

/* The caller frees the layout whatever happens. */
int flame_layout_start(FlameLayout *layout);
void flame_layout_free(FlameLayout *layout);

static inline bool flame_layout_has_more(const FlameLayout *layout) { return layout->waiting.count; }
int flame_layout_next(FlameLayout *layout, FlameFrame *frame);
