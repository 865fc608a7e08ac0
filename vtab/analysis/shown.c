#include "vtab/analysis/shown.h"

static int list_readings(Shown *shown, Job *job) {
  const Counters *counters = shown->counters;
  for (uint32_t i = 0; i < counters->readings.count; i++) {
    TRY(job_poll_at(job, i));
    const Reading *reading = reading_at(counters, i);
    if (!reading_is_shown(counters, reading)) continue;
    EventTotal *total = &shown->totals[reading_event(counters, reading)];
    total->samples++;
    total->period += reading->increase;
    TRY(chunked_push(&shown->readings, i));
  }
  return SQLITE_OK;
}

static int add_up_samples(Shown *shown, Job *job) {
  const Model *model = shown->model;
  for (uint32_t first = 0, end; first < model->samples.count; first = end) {
    uint32_t event = sample_event(model, first);
    Weight period = 0; /* stays in a register while the event stays the same */
    for (end = first; end < model->samples.count && sample_event(model, end) == event; end++) {
      TRY(job_poll_at(job, end));
      period += sample_period(model, end);
    }
    shown->totals[event].samples += end - first;
    shown->totals[event].period += period;
  }
  return SQLITE_OK;
}

static int add_up_counts(Shown *shown, Job *job) {
  const Model *model = shown->model;
  for (uint32_t i = 0; i < model->counts.count; i++) {
    TRY(job_poll_at(job, i));
    const Count *count = chunked_at(&model->counts, i);
    if (!isnan(count->value)) shown->totals[count->event].period += count->value;
  }
  for (uint32_t i = 0; i < model->events.count; i++) shown->totals[i].period = roundl(shown->totals[i].period);
  return SQLITE_OK;
}

int shown_build(Shown *shown, const Model *model, const Counters *counters, Job *job) {
  *shown = (Shown){model, model->has_readings ? counters : NULL,
                   .totals = items_new_filled(model->events.count, sizeof *shown->totals, 0)};
  if (!shown->totals) return SQLITE_NOMEM;
  TRY(add_up_counts(shown, job));
  return shown->counters ? list_readings(shown, job) : add_up_samples(shown, job);
}

void shown_free(Shown *shown) {
  chunked_free(&shown->readings);
  sqlite3_free(shown->totals);
  *shown = (Shown){0};
}
