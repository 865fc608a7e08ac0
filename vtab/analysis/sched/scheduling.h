/* What each thread and CPU was doing. That comes ready-made from a saved file, and otherwise from the scheduler's
 * events. For a profile of several runs, only the threads and the time span are filled in. */
#pragma once

#include "vtab/analysis/sched/threads.h"
#include "vtab/analysis/sched/totals.h"
#include "vtab/base/job.h"

/* The first entries of Schedule.names, in a schedule that is built from events. */
enum { NAME_RUNNING, NAME_RUNNABLE, NAME_PREEMPTED, NAME_SLEEPING, NAME_DEAD };

/* What a recording saw of the scheduler, and what it missed. */
typedef struct {
  bool is_partial; /* it followed some tasks or cgroups, and saw other threads only where they met those */
  bool has_switch_records, has_losses;
  int64_t thinned_switches; /* samples that stand for more than one switch */
  int64_t lost_ends, unfollowed_states, unreadable_events;
} Coverage;

typedef struct {
  const Schedule *schedule; /* the model's, or `built` */
  Schedule built;
  Threads threads;
  int64_t start, end; /* of the recording, samples included */
  Coverage coverage;
} Scheduling;

int scheduling_build(Scheduling *scheduling, const Model *model, Job *job);

/* Like scheduling_build, but adds the states that it works out to `totals`, and keeps no rows of states or stays. */
int scheduling_sum(Scheduling *scheduling, const Model *model, StateTotals *totals, Job *job);

void scheduling_free(Scheduling *scheduling);
