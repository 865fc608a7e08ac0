#include "vtab/analysis/sched/thread_report.h"

static int sum_states(const Schedule *schedule, StateTotals *totals, Job *job) {
  for (uint32_t i = 0; i < schedule->states.count; i++) {
    TRY(job_poll_at(job, i));
    const ThreadState *state = chunked_at(&schedule->states, i);
    if (state->period.has_ended)
      TRY(state_totals_add(totals, state->utid, state->name, state->period.start, state->period.end));
  }
  return SQLITE_OK;
}

static int compare_rows(const void *left, const void *right) {
  const ThreadReportRow *a = left, *b = right;
  if (a->total.utid != b->total.utid) return COMPARE(a->total.utid, b->total.utid);
  return a->state && b->state ? strcmp(a->state, b->state) : COMPARE(a->state != NULL, b->state != NULL);
}

/* Several of a schedule's names may have one text: a thread is in "R" after a wake-up, and after it yields. */
static void merge_equal_rows(ThreadReport *report) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < report->count; i++) {
    if (kept && !compare_rows(&report->items[kept - 1], &report->items[i])) {
      state_total_merge(&report->items[kept - 1].total, report->items[i].total);
    } else {
      report->items[kept++] = report->items[i];
    }
  }
  report->count = kept;
}

/* The states are either in `totals` already, or in the rows of the schedule. */
static int list_rows(ThreadReport *report, const Scheduling *scheduling, StateTotals *totals, Job *job) {
  TRY(sum_states(scheduling->schedule, totals, job));
  for (uint32_t i = 0; i < totals->list.count; i++) {
    TRY(job_poll_at(job, i));
    StateTotal total = totals->list.items[i];
    const Thread *thread = &scheduling->threads.list.items[total.utid];
    const char *state = scheduling->schedule->names.items[total.name].name;
    if (total.count) TRY(array_push(report, (ThreadReportRow){total, thread->tid, thread->name, state}));
  }
  array_sort(report, compare_rows);
  merge_equal_rows(report);
  return SQLITE_OK;
}

int thread_report_build(ThreadReport *report, const Model *model, const Scheduling *scheduling, Job *job) {
  StateTotals totals = {0};
  Scheduling summed = {0};
  int rc = scheduling ? SQLITE_OK : scheduling_sum(&summed, model, &totals, job);
  if (!rc) rc = list_rows(report, scheduling ? scheduling : &summed, &totals, job);
  scheduling_free(&summed);
  state_totals_free(&totals);
  return rc;
}
