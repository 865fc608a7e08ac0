#include "vtab/analysis/sched/endings.h"

/* A recording of some tasks also sees the threads that they wake or give a CPU to, but not what those threads do
 * afterwards. */
static bool is_followed(const StateTracker *tracker, uint32_t utid) {
  const Scheduling *scheduling = tracker->scheduling;
  return !scheduling->coverage.is_partial || tracker->threads.items[utid].is_followed ||
         scheduling->threads.list.items[utid].end_ts != NO_VALUE;
}

int endings_settle(const StateTracker *tracker, Job *job) {
  Schedule *schedule = &tracker->scheduling->built;
  Coverage *coverage = &tracker->scheduling->coverage;
  for (uint32_t i = 0; i < schedule->states.count; i++) {
    TRY(job_poll_at(job, i));
    ThreadState *state = chunked_at(&schedule->states, i);
    if (state->waker_state != NO_ID && !is_followed(tracker, state->waker)) state->waker_state = NO_ID;
    if (is_followed(tracker, state->utid)) {
      coverage->lost_ends += state->period.end == NO_VALUE;
    } else {
      coverage->unfollowed_states++;
      state->period = (Period){state->period.start, NO_VALUE};
    }
  }
  for (uint32_t i = 0; coverage->is_partial && i < schedule->stays.count; i++) {
    TRY(job_poll_at(job, i));
    Stay *stay = chunked_at(&schedule->stays, i);
    if (!is_followed(tracker, stay->utid)) stay->period = (Period){stay->period.start, NO_VALUE};
  }
  StateTotals *totals = tracker->ledger.totals;
  for (uint32_t i = 0; totals && i < totals->list.count; i++) {
    if (!is_followed(tracker, totals->list.items[i].utid)) totals->list.items[i].count = 0;
  }
  return SQLITE_OK;
}
