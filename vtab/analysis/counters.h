/* Counter readings in time order, each with its increase over the previous reading of the same counter. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/model/model.h"

/* A track is one instance of a counter: an event on one CPU or thread. */
typedef struct {
  uint32_t event, cpu, utid;
  uint32_t last_reading, last_slice;
  bool is_recorded; /* its values were read with the samples, rather than summed from their periods */
  bool has_time_running;
  int64_t falls;                       /* how often its value went backwards */
  uint64_t time_enabled, time_running; /* at its last slice */
} Track;

/* A counter's value at a sample. A sample without recorded readings gets one: the sum of its track's periods so far. */
typedef struct {
  uint64_t value;
  int64_t increase; /* NO_VALUE where the value fell */
  uint32_t sample, track;
  uint32_t run;    /* the first reading of the current run, in which the value never fell */
  uint32_t column; /* a copy of its event's `column`, to speed up scans of perf_sample_counters */
} Reading;

/* A slice is the time from one sample with recorded readings to the next on the same track. */
typedef struct {
  uint32_t sample, previous_sample;
  uint32_t first_reading, end_reading;
  int64_t time_enabled, time_running; /* increases, or NO_VALUE */
} Slice;

typedef struct {
  const Model *model;
  ARRAY(Track) tracks;
  CHUNKED(Reading) readings;
  uint32_t *first_reading; /* for each sample, and one more */
  CHUNKED(Slice) slices;
} Counters;

int counters_build(Counters *counters, const Model *model, Job *job);
void counters_free(Counters *counters);

static inline const Reading *reading_at(const Counters *counters, uint32_t id) {
  return chunked_at(&counters->readings, id);
}

static inline uint32_t reading_event(const Counters *counters, const Reading *reading) {
  return counters->tracks.items[reading->track].event;
}

/* The track of the event that took the sample; NO_ID if the sample has no reading. */
uint32_t sample_instance(const Counters *counters, uint32_t sample);

/* The sample's reading of the event with this name, label or column name; NULL if it has none. */
const Reading *sample_reading_named(const Counters *counters, uint32_t sample, const char *name);
