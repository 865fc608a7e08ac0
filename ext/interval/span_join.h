/* Cuts two lists of spans against each other, by the rules of Perfetto's span joins. */
#pragma once

#include "vtab/base/chunked.h"
#include "vtab/base/job.h"

enum { LEFT, RIGHT, SIDES };
enum { MOST_SPANS = 200000000 }; /* in a side, and in the result */

/* A `dur` of -1 takes no time, like one of 0. `ts` is below INT64_MAX, and `ts + dur` does not overflow. */
typedef struct {
  int64_t partition, ts, dur;
  uint32_t row;
} Span;

typedef CHUNKED(Span) SpanColumn;

typedef struct {
  SpanColumn spans;
  bool is_partitioned; /* if not, its spans have partition 0 and join every partition of the other side */
  bool is_padded;      /* whether the gaps between its spans join too, as in an outer join */
} SpanSide;

typedef struct {
  int64_t partition, ts, dur;
  uint32_t rows[SIDES]; /* NO_ID for a side that is in a gap */
} JoinedSpan;

typedef CHUNKED(JoinedSpan) JoinedColumn;

/* Sorts by partition and time. Sets *overlap to the place of a span that begins inside the one before it, or NO_ID. */
int spans_sort(SpanColumn *spans, uint32_t *overlap, Job *job);

/* The sides are sorted, and neither has an overlap. */
int spans_join(const SpanSide sides[SIDES], JoinedColumn *joined, Job *job);
