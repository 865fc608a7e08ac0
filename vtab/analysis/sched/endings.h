/* Removes the ends that the recording could not have seen, so that no state gets a false length. */
#pragma once

#include "vtab/analysis/sched/tracker.h"

/* Clears the ends of the states and stays of threads that the recording did not follow, and sets the count of their
 * totals to 0. It also counts the states without an end, for perf_health. */
int endings_settle(const StateTracker *tracker, Job *job);
