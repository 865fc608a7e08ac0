/* Unwinds a copy of a thread's user registers and stack, as perf record --call-graph dwarf makes, on any host. */
#pragma once

#include "vtab/binary/unwind/rules.h"
#include "vtab/binary/unwind/unwind_error.h"

typedef struct {
  const char *architecture; /* as uname has it; NULL if it is not known */
  uint64_t register_mask;   /* which registers were copied, by the kernel's numbers */
  bool has_64_bits;
  Bytes registers, stack;
} StackCopy;

typedef struct {
  uint64_t pc;
  bool is_exact; /* the next instruction to run, not a return address */
} UnwoundFrame;

typedef struct {
  UnwindError error;
  bool leaves_stack;    /* with UNWIND_STACK_CUT: the callers are on another stack than the one that was copied */
  int64_t lacked_byte;  /* with UNWIND_STACK_CUT: the offset in the copy of the byte that was needed, or 0 */
  bool may_skip_caller; /* nothing showed that the innermost function has a frame pointer of its own */
} UnwindOutcome;

/* For one thread at a time; several may share a store. Start with only `book.files` set up. */
typedef struct {
  RuleBook book;
  ARRAY(UnwoundFrame) frames; /* of the last stack, leaf first */
} Unwinder;

int unwind(Unwinder *unwinder, const StackCopy *copy, UnwindOutcome *outcome);
void unwinder_free(Unwinder *unwinder);
