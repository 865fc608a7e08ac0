/* Turns an unwound stack into its callsite at once. Its context is already known, so it need not wait in the StackStore
 * as recorded chains do, and takes no memory there. A thread's stack mostly has the same outer frames as its last one,
 * so only the rest is looked up. */
#pragma once

#include "vtab/import/perf/raw_stack.h"

typedef struct {
  Step step;
  uint32_t mapping, callsite;
} PlacedStep;

typedef struct {
  Context context;
  ARRAY(PlacedStep) steps; /* root first */
} PlacedStack;

/* Zero-initialise. */
typedef struct {
  PlacedStack recent[16]; /* by utid, wrapping around */
  Steps steps;
} StackPlacer;

/* The stack must have its context, and no link register to mend. Adds to *flaws. */
int stack_placer_place(StackPlacer *placer, Builder *builder, const RawStack *stack, uint32_t *callsite,
                       StackFlaws *flaws);

void stack_placer_free(StackPlacer *placer);
