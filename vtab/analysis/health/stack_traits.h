/* The traits of each stack that perf_health needs, computed once for each callsite. */
#pragma once

#include "vtab/analysis/stacks.h"

/* "The pc" is the innermost user frame, where the program was interrupted. The other user frames are "callers". */
enum {
  STACK_HAS_PC = 1 << 0,
  STACK_HAS_CALLER = 1 << 1,
  STACK_PC_IS_NO_CODE = 1 << 2, /* it is not mapped, or not executable */
  STACK_CALLER_IS_NO_CODE = 1 << 3,
  STACK_PC_IS_UNMAPPED = 1 << 4,
  STACK_CALLER_IS_UNMAPPED = 1 << 5,
  STACK_KERNEL_IS_UNMAPPED = 1 << 6,
  STACK_IS_ROOTED = 1 << 7, /* it has the function that a thread starts in */
  STACK_ENDS_IN_JIT_CODE = 1 << 8,
};

typedef uint16_t StackTraits;

/* Sets *by_callsite, which the caller frees whatever happens. */
int stack_traits_find(const Stacks *stacks, StackTraits **by_callsite, Job *job);

static inline StackTraits sample_traits(const Model *model, const StackTraits *by_callsite, uint32_t sample) {
  uint32_t callsite = sample_callsite(model, sample);
  return callsite == NO_ID ? 0 : by_callsite[callsite];
}

/* Whether this is the placeholder binary of the addresses that no mapping holds. */
static inline bool binary_is_unmapped(const Binary *binary) { return binary->kind == BINARY_NONE && !*binary->path; }
