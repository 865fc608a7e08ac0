/* Adds up samples by function and by call. Events are never summed together. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

/* A function, or the calls to it from one caller. */
typedef struct {
  Tally self, total; /* `total` counts a stack once, however often it recurses */
  const Function *function, *caller;
  Weight event_period;
  uint32_t event;
  uint32_t open; /* while the report is built: how often it is on the stack at hand */
} ReportRow;

typedef ARRAY(ReportRow) ReportRows;
typedef enum { BY_FUNCTION, BY_CALL } ReportKind;

/* Rows are ordered by event, then heaviest first. The caller zeroes them, and frees them whatever happens. */
int report_build(const Stacks *stacks, const StackTallies *tallies, ReportKind kind, ReportRows *rows, Job *job);
