/* A folding is a view of a profile's stacks for diffs, in which functions that differ only by accident are merged. A
 * compiler's clones count as their original function. All JIT code counts as one module, with one function per name. */
#pragma once

#include "vtab/analysis/stacks.h"

/* It points into itself, so it cannot move. */
typedef struct {
  Stacks stacks;
  Symbols symbols;        /* only `function_of_frame` */
  bool *is_only_clones;   /* for each function: only its clones were sampled, so its source file is a clone's */
  bool *is_in_part;       /* for each frame: it lies in a part that was split off a function, such as f.part.0 */
  const char *jit_module; /* NULL if there is no such code */
  bool is_by_name;        /* set by the caller, to merge all functions of one name within a module */
} Folding;

/* The caller zeroes the folding, and frees it whatever happens. */
int folding_build(Folding *folding, const Stacks *source, Job *job);
void folding_free(Folding *folding);

/* Whether the caller merely passes on to its own split-off part, so that the two steps count as one call. */
static inline bool folding_is_one_call(const Folding *folding, const StackWalk *caller, const StackWalk *callee) {
  return caller->function == callee->function && folding->is_in_part[callee->frame] && !stack_walk_is_inlined(callee) &&
         (!folding->is_in_part[caller->frame] || stack_walk_is_inlined(caller));
}
