#include "vtab/analysis/sched/schedule_health.h"

int schedule_health_check(const Model *model, const Scheduling *scheduling, Findings *findings) {
  if (scheduling->lost_ends) {
    double pct = 100.0 * (double)scheduling->lost_ends / scheduling->built.states.count;
    TRY(findings_add(findings, model->strings, (Finding){"sched", "gaps", .samples = scheduling->lost_ends, .pct = pct},
        "The ends of these thread states were not recorded, so they have a dur of -1 and no ts_end. A few are usual "
        "while recording starts. Against more, record all CPUs (-a) or add --switch-events, and use a larger buffer "
        "(-m)."));
  }
  if (!scheduling->unreadable_events) return SQLITE_OK;
  return findings_add(findings, model->strings, (Finding){"sched", "unreadable events", .samples = scheduling->unreadable_events, .pct = NAN},
                "These scheduler events lack a time or the usual fields, and were left out of sched and thread_state. "
                "Record with -R -T.");
}

