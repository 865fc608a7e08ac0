/* Unwinds the user registers and stack of perf record --call-graph dwarf, on any host. */
#pragma once

#include "vtab/profile/memory.h"
#include "vtab/reader/sample.h"
#include "vtab/unwind/rules.h"

/* Start with only `memory` and `book.sources` set. */
typedef struct {
  Memory *memory;
  RuleBook book;
} Unwinder;

/* Appends the user frames to a call chain, as the kernel would have written them. */
int unwind(Unwinder *unwinder, const Attr *attr, const Sample *sample, const Context *context, Buffer *chain,
           UnwindError *error);
