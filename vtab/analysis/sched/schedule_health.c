#include "vtab/analysis/sched/schedule_health.h"

static Finding share_of_states(const Scheduling *scheduling, const char *subject, int64_t states) {
  return (Finding){"sched", subject, .samples = states, .pct = 100.0 * (double)states / scheduling->built.states.count};
}

static int report_gaps(const Model *model, const Scheduling *scheduling, Findings *findings) {
  const Coverage *coverage = &scheduling->coverage;
  bool misses_arrivals = coverage->is_partial && !coverage->has_switch_records;
  return findings_add(
      findings, model->strings, share_of_states(scheduling, "gaps", coverage->lost_ends),
      "The ends of these thread states were not recorded, so they have a dur of -1 and no ts_end. A few are "
      "usual.%s%s%s",
      misses_arrivals ? " The recording does not see a thread come onto a CPU after one that it did not follow; add "
                        "--switch-events."
                      : "",
      coverage->thinned_switches
          ? " Only some of the switches were sampled; record the event as sched:sched_switch/period=1/."
          : "",
      coverage->has_losses ? " The kernel dropped records; use a larger buffer (-m)." : "");
}

int schedule_health_check(const Model *model, const Scheduling *scheduling, Findings *findings) {
  const Coverage *coverage = &scheduling->coverage;
  if (coverage->lost_ends) TRY(report_gaps(model, scheduling, findings));
  if (coverage->unfollowed_states) {
    TRY(findings_add(findings, model->strings,
                     share_of_states(scheduling, "other threads", coverage->unfollowed_states),
                     "These states are of threads that the recording did not follow, and saw only when its own threads "
                     "woke them or made way for them. They have a dur of -1 and no ts_end. To follow every thread, "
                     "record the whole machine."));
  }
  if (!coverage->unreadable_events) return SQLITE_OK;
  return findings_add(findings, model->strings,
                      (Finding){"sched", "unreadable events", .samples = coverage->unreadable_events, .pct = NAN},
                      "These scheduler events lack a time or the usual fields, and were left out of sched and "
                      "thread_state. Record with -R -T.");
}
