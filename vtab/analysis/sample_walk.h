/* Iterates in time order over what perf shows as samples (see shown.h), within a selection. */
#pragma once

#include "vtab/analysis/selection.h"
#include "vtab/analysis/shown.h"

typedef enum {
  BY_EVENT,   /* as perf does: each reading that rose, unless the selection has weights */
  BY_SAMPLER, /* each sample once, with its sampler in place of an event */
} Counting;

typedef struct {
  const Model *model;
  const Counters *counters; /* NULL to go by sample rather than by reading */
  const Selection *selection;
  Counting counting;
  uint32_t next, end, next_reading, end_reading;

  uint32_t sample, event;
  Weight period;
} SampleWalk;

/* A NULL selection is all samples. */
static inline SampleWalk sample_walk(const Shown *shown, const Selection *selection, Counting counting) {
  return (SampleWalk){shown->model, counting == BY_EVENT && !(selection && selection->weights) ? shown->counters : NULL,
                      selection, counting, .end = selection ? selection->count : shown->model->samples.count};
}

__attribute__((always_inline)) static inline bool sample_walk_next(SampleWalk *walk) {
  const Counters *counters = walk->counters;
  const Selection *selection = walk->selection;
  for (;;) {
    while (walk->next_reading < walk->end_reading) {
      const Reading *reading = reading_at(counters, walk->next_reading++);
      if (!reading_is_shown(counters, reading)) continue;
      walk->event = reading_event(counters, reading);
      walk->period = reading->increase;
      return true;
    }
    if (walk->next == walk->end) return false;
    uint32_t place = walk->next++;
    walk->sample = selection ? selection_sample(selection, place, walk->sample) : place;
    if (!counters) {
      const Sampler *sampler = sample_sampler(walk->model, walk->sample);
      walk->event = walk->counting == BY_EVENT ? sampler->event : (uint32_t)(sampler - walk->model->samplers.items);
      walk->period = selection && selection->weights ? selection_weight(selection, place)
                                                     : sample_period(walk->model, walk->sample);
      return true;
    }
    walk->next_reading = counters->first_reading[walk->sample];
    walk->end_reading = counters->first_reading[walk->sample + 1];
  }
}
