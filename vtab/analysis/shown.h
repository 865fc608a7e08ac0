/* What perf shows as samples, with each event's totals. If the recording read counters with its samples, perf shows
 * each reading that rose as a sample of that counter's event. Otherwise it shows the samples themselves. */
#pragma once

#include "vtab/analysis/counters.h"

typedef struct {
  int64_t samples;
  Weight period; /* for an event that was counted and not sampled, its rounded total */
} EventTotal;

typedef struct {
  const Model *model;
  const Counters *counters; /* NULL unless the model has readings */
  IdColumn readings;        /* the ids of the readings that are shown */
  EventTotal *totals;       /* for each event */
} Shown;

/* `counters` must be built only if the model has readings. */
int shown_build(Shown *shown, const Model *model, const Counters *counters, Job *job);
void shown_free(Shown *shown);

/* As in perf, a recorded value that did not rise does not count as a sample. */
static inline bool reading_is_shown(const Counters *counters, const Reading *reading) {
  return reading->increase > 0 || (!reading->increase && !counters->tracks.items[reading->track].is_recorded);
}
