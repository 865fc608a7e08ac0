/* Counter readings in time order, with the increase of each over its own instance's previous one. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/job.h"

struct Profile;

/* A counter instance: an event on one CPU or thread. */
typedef struct {
  uint32_t event, cpu, utid;
  uint32_t last_reading, last_slice;
  int64_t falls;                       /* how often its value went backwards */
  uint64_t time_enabled, time_running; /* at its last slice */
} Track;

/* A value read with a sample. A plain sample has one: the sum of its instance's periods so far. */
typedef struct {
  uint64_t value;
  int64_t increase; /* NO_VALUE where the value fell */
  uint32_t sample, track;
  uint32_t run;    /* the first reading since which the value has only risen */
  uint32_t column; /* its event's, at hand for the wide table's scans */
} Reading;

/* A sample that has recorded readings, as the time since its instance's previous one. */
typedef struct {
  uint32_t sample, previous_sample;
  uint32_t first_reading, end_reading;
  int64_t time_enabled, time_running; /* increases, or NO_VALUE */
} Slice;

typedef struct {
  ARRAY(Track) tracks;
  ARRAY(Reading) readings;
  uint32_t *first_reading; /* for each sample, and one more */
  ARRAY(Slice) slices;
  int64_t unknown_readings; /* of counters that the file does not describe */
} Counters;

int counters_build(struct Profile *profile, Job *job);
void counters_clear(struct Profile *profile);

/* The track of the event that took the sample; NO_ID if the sample has no reading. */
uint32_t sample_instance(const struct Profile *profile, uint32_t sample);

/* The sample's reading of the event with this name, label or column name; NULL if it has none. */
const Reading *sample_reading_named(const struct Profile *profile, uint32_t sample, const char *name);

/* What perf shows as samples. Where there are recorded readings, that is each reading that rose, and the stage lists
 * them and corrects the events' totals. Elsewhere it is the samples themselves, and the stage does nothing. */
int shown_build(struct Profile *profile, Job *job);
void shown_clear(struct Profile *profile);
