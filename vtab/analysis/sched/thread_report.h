/* The time that each thread spent in each state, over the states whose ends are known. */
#pragma once

#include "vtab/analysis/sched/scheduling.h"

typedef struct {
  StateTotal total;
  int32_t tid;
  const char *name, *state;
} ThreadReportRow;

/* By utid, and then by the state's text. */
typedef ARRAY(ThreadReportRow) ThreadReport;

/* `scheduling` may be NULL if it is not built. The events are then summed as they come, and no state is kept.
 * The caller zeroes `report` and frees it whatever happens. */
int thread_report_build(ThreadReport *report, const Model *model, const Scheduling *scheduling, Job *job);
