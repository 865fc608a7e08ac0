/* Lists the exits of processes by parent. A recording of some tasks stops following a child at its exit, before it
 * wakes its parent. So only the times can show that the parent waited for it. */
#pragma once

#include "vtab/analysis/sched/scheduling.h"

typedef struct {
  int64_t ts;
  uint32_t parent_upid;
  uint32_t utid; /* the child's main thread */
} ChildExit;

/* By parent, and then by time. Only parents that have states are listed. */
typedef ARRAY(ChildExit) ChildExits;

/* The caller frees them whatever happens. */
int child_exits_find(ChildExits *exits, const Model *model, const Scheduling *scheduling, Job *job);

/* The last exit of one of the process's children during the sleep, if that came just before its end; otherwise NULL. */
const ChildExit *child_exit_ending(const ChildExits *exits, uint32_t upid, Period sleep);
