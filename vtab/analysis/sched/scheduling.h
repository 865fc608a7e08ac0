/* What each thread and CPU was doing: as the source gives it, or else from the scheduler's events. A profile of several
 * runs has only its threads and its time span here. */
#pragma once

#include "vtab/analysis/sched/threads.h"
#include "vtab/base/job.h"

/* The first entries of the names of a schedule that is built here. */
enum { NAME_RUNNING, NAME_RUNNABLE, NAME_PREEMPTED, NAME_SLEEPING, NAME_DEAD };

typedef struct {
  const Schedule *schedule; /* the model's, or `built` */
  Schedule built;
  Threads threads;
  int64_t start, end; /* of the recording, samples included */
  int64_t lost_ends, unreadable_events;
} Scheduling;

int scheduling_build(Scheduling *scheduling, const Model *model, Job *job);
void scheduling_free(Scheduling *scheduling);
