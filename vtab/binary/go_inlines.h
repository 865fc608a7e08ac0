/* The calls that Go inlined into a function, from Go 1.12 on. */
#pragma once

#include "vtab/binary/go_table.h"

/* Start with only `table` set. */
typedef struct {
  GoTable *table;
  bool is_known; /* the place of the program's inlined calls has been found */
  uint32_t runs_kind, calls_kind;
  uint64_t base;

  /* Of the current function. */
  const GoFunction *function;
  GoRuns call_at; /* the innermost call at each address */
  Bytes calls;
} GoInlines;

typedef struct {
  const char *name;
  uint64_t address; /* an instruction in the caller that has the line of the call */
} GoCall;

int go_inlines_open(GoInlines *inlines);
int go_inlines_enter(GoInlines *inlines, const GoFunction *function);

/* Finds the innermost inlined call at the address, or returns false. Asking again with call->address gives the next
 * call outwards. Even in a damaged table this chain ends. */
bool go_inlines_find(const GoInlines *inlines, uint64_t address, GoCall *call);

void go_inlines_free(GoInlines *inlines);
