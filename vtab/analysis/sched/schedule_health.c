#include "vtab/analysis/sched/schedule_health.h"

#include "vtab/analysis/software_events.h"
#include "vtab/model/event_name.h"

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

static bool has_samples(const Model *model, uint32_t event) {
  for (uint32_t i = 0; i < model->samples.count; i++) {
    if (sample_event(model, i) == event) return true;
  }
  return false;
}

static bool saw_thread_leave(const Model *model) {
  for (uint32_t i = 0; i < model->switches.count; i++) {
    const SwitchRecord *record = chunked_at(&model->switches, i);
    if (record->kind == SWITCH_OUT || record->kind == SWITCH_PREEMPTED) return true;
  }
  return false;
}

/* A switch happens in the kernel. Where perf may not sample that, it adds :u to the event, which then never fires. */
static int report_unsampled_switches(const Model *model, Findings *findings) {
  for (uint32_t i = 0; i < model->events.count; i++) {
    const Event *event = &model->events.items[i];
    if (!event_is_software(event, SOFTWARE_CONTEXT_SWITCHES) || !event->rate || has_samples(model, i)) continue;
    EventNameParts name;
    TRY(event_name_split(model->strings, event->name, false, &name));
    bool is_user_only = strchr(name.modifiers, 'u') && !strchr(name.modifiers, 'k');
    if (!is_user_only && !(event->rate == 1 && !event->cgroup && saw_thread_leave(model))) continue;
    return findings_add(findings, model->strings, (Finding){"sched", "no stacks", .samples = NO_VALUE, .pct = NAN},
                        "The event context-switches has no samples, so it gives no stacks of waits. It fires in the "
                        "kernel, which this recording left out. Record without :u or --all-user, and as root, with "
                        "CAP_PERFMON, or after: sysctl kernel.perf_event_paranoid=1");
  }
  return SQLITE_OK;
}

int schedule_health_check(const Model *model, const Scheduling *scheduling, Findings *findings) {
  const Coverage *coverage = &scheduling->coverage;
  TRY(report_unsampled_switches(model, findings));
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
