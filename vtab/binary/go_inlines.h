/* The calls that Go inlined into a function, from Go 1.12 on. */
#pragma once

#include "vtab/binary/go_table.h"

/* Start with only `table` set. */
typedef struct {
  GoTable *table;
  bool is_known; /* where the program keeps its calls */
  uint32_t runs_kind, calls_kind;
  uint64_t base;

  /* Of the current function. */
  const GoFunction *function;
  GoRuns call_at; /* the innermost */
  Bytes calls;
} GoInlines;

typedef struct {
  const char *name;
  uint64_t address; /* of an instruction that has the call's own line and caller */
} GoCall;

int go_inlines_open(GoInlines *inlines);
int go_inlines_enter(GoInlines *inlines, const GoFunction *function);

/* The innermost call whose code is at the address. False if there is none. Asking again with the call's address gives
 * its caller, and that always comes to an end. */
bool go_inlines_find(const GoInlines *inlines, uint64_t address, GoCall *call);

void go_inlines_free(GoInlines *inlines);
