/* The hottest streams of two profiles, side by side. */
#pragma once

#include "vtab/analysis/diff/comparison.h"
#include "vtab/analysis/streams.h"

typedef struct {
  const Stream *streams[SIDES]; /* NULL on a side that never ran it */
  uint32_t event;               /* as matching_number gives it */
} StreamPair;

typedef struct {
  const Comparison *comparison;
  Streams streams[SIDES];
  Matching matching;
  ARRAY(StreamPair) rows;
} StreamDiff;

/* Makes a row for each stream that is among its event's `top` hottest on either side. The caller zeroes the diff, and
 * frees it whatever happens. */
int stream_diff_build(StreamDiff *diff, const Comparison *comparison, StreamDetail detail, int64_t top, Job *job);
void stream_diff_free(StreamDiff *diff);

typedef enum { STREAM_MATCHED, STREAM_OLD_ONLY, STREAM_NEW_ONLY } PairStatus;

static inline PairStatus pair_status(const StreamPair *pair) {
  return !pair->streams[OLD] ? STREAM_NEW_ONLY : !pair->streams[NEW] ? STREAM_OLD_ONLY : STREAM_MATCHED;
}

/* The side whose text stands for both. */
static inline Side pair_shown_side(const StreamPair *pair) { return pair->streams[NEW] ? NEW : OLD; }

static inline double pair_percent(const StreamPair *pair, Side side) {
  return pair->streams[side] ? percent_of(pair->streams[side]->tally.period, pair->streams[side]->event_period) : 0;
}
