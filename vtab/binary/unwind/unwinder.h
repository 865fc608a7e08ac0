/* Unwinds a copy of a thread's user registers and stack, as perf record --call-graph dwarf makes, on any host. */
#pragma once

#include "vtab/base/address_space.h"
#include "vtab/base/bytes.h"
#include "vtab/binary/unwind/rules.h"
#include "vtab/binary/unwind/unwind_error.h"

typedef struct {
  const char *architecture; /* as uname has it; NULL if it is not known */
  uint64_t register_mask;   /* which registers were copied, by the kernel's numbers */
  bool has_64_bits;
  Bytes registers, stack;
} StackCopy;

/* What lies at an address and around it. */
typedef struct {
  Region region;
  const Mapping *mapping;
  const Binary *binary;
} CodePlace;

typedef struct {
  uint64_t pc;
  bool is_exact; /* the next instruction to run, not a return address */
} UnwoundFrame;

/* Start with only `locate`, `context` and `book.sources` set. */
typedef struct {
  int (*locate)(void *context, uint64_t address, CodePlace *place); /* the place is valid until its next call */
  void *context;
  RuleBook book;
  ARRAY(UnwoundFrame) frames; /* of the last stack, leaf first */
} Unwinder;

int unwind(Unwinder *unwinder, const StackCopy *copy, UnwindError *error);
void unwinder_free(Unwinder *unwinder);
