/* What perf shows as samples. Where counters were read, that is each reading that rose; elsewhere it is the samples. */
#pragma once

#include "vtab/analysis/counters.h"

typedef struct {
  int64_t samples;
  Weight period; /* of an event that was only counted, its rounded total */
} EventTotal;

typedef struct {
  const Model *model;
  const Counters *counters; /* NULL unless the model has readings */
  IdColumn readings;        /* those that are shown */
  EventTotal *totals;       /* for each event */
} Shown;

/* `counters` need be built only if the model has readings. */
int shown_build(Shown *shown, const Model *model, const Counters *counters, Job *job);
void shown_free(Shown *shown);

/* As in perf, a recorded value that did not rise is no sample. */
static inline bool reading_is_shown(const Counters *counters, const Reading *reading) {
  return reading->increase > 0 || (!reading->increase && !counters->tracks.items[reading->track].is_recorded);
}
