/* Finds where intervals of several sets all overlap, in time that grows with the input and the result only. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/job.h"

enum { MAX_SETS = 16, MAX_OVERLAP_MEMBERS = 400 * 1000 * 1000 };

/* A `dur` of 0 is an instant, and one of -1 never ends. */
typedef struct {
  int64_t id, ts, dur;
} Interval;

/* Gives the last moment in the interval. An instant counts as one moment, so it overlaps exactly the intervals that
 * contain it. */
static inline int64_t interval_last(Interval interval) {
  return interval.dur < 0 ? INT64_MAX : interval.ts + MAX(interval.dur - 1, 0);
}

typedef struct {
  const uint8_t *intervals; /* valid, but not aligned */
  uint32_t count;
  uint32_t *partitions; /* for each interval, or NULL; intervals overlap only within a partition */
} IntervalSet;

static inline Interval interval_at(const IntervalSet *set, uint32_t index) {
  Interval interval;
  memcpy(&interval, set->intervals + index * sizeof interval, sizeof interval);
  return interval;
}

/* For each overlap, appends the index of its interval in each set. They come by partition, then by start. */
int intervals_intersect(const IntervalSet *sets, int set_count, IdArray *members, Job *job);
