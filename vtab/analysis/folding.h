/* A profile's stacks with the functions that a diff compares. A compiler's clones count as their function, and all code
 * that runtimes made is one module, in which a name is one function. */
#pragma once

#include "vtab/analysis/stacks.h"

/* It points into itself, so it cannot move. */
typedef struct {
  Stacks stacks;
  Symbols symbols;        /* only `function_of_frame` */
  bool *is_only_clones;   /* for each function; its file is then a clone's, which the function itself may lack */
  bool *is_in_part;       /* for each frame: whether it is in the part that was split off a function, as f.part.0 is */
  const char *jit_module; /* NULL if there is no such code */
  bool is_by_name;        /* the caller may set it, to make all functions of one name in a module one */
} Folding;

/* The caller zeroes the folding, and frees it whatever happens. */
int folding_build(Folding *folding, const Stacks *source, Job *job);
void folding_free(Folding *folding);

/* Whether a step only hands over to its own function's part, so that the two are one call. */
static inline bool folding_is_one_call(const Folding *folding, const StackWalk *caller, const StackWalk *callee) {
  return caller->function == callee->function && folding->is_in_part[callee->frame] && !stack_walk_is_inlined(callee) &&
         (!folding->is_in_part[caller->frame] || stack_walk_is_inlined(caller));
}
