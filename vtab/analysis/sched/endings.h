/* A state has a length only if the recording would have seen its end. */
#pragma once

#include "vtab/analysis/sched/tracker.h"

/* Takes the ends from the threads that the recording did not follow, which leaves their totals with a count of 0, and
 * counts the rows that have no end. */
int endings_settle(const StateTracker *tracker, Job *job);
