#include "ext/interval/span_join.h"

#include "vtab/base/sort.h"

enum { SPANS_AHEAD = 16 };

static int64_t span_end(const Span *span) { return span->ts + MAX(span->dur, 0); }

static bool are_in_order(const SpanColumn *spans) {
  for (uint32_t i = 1; i < spans->count; i++) {
    const Span *before = chunked_at(spans, i - 1), *span = chunked_at(spans, i);
    if (before->partition == span->partition ? before->ts > span->ts : before->partition > span->partition)
      return false;
  }
  return true;
}

/* Sorts by partition and then by time. The bits that differ among the partitions and among the times usually fit in one
 * 64-bit key. If they do not, this takes two sorts. */
static int find_order(const SpanColumn *spans, KeyedColumn *order, Job *job) {
  TRY(chunked_resize(order, spans->count));
  uint64_t varying_times = 0, varying_partitions = 0;
  for (uint32_t i = 0; i < spans->count; i++) {
    varying_times |= (uint64_t)(chunked_at(spans, i)->ts ^ chunked_at(spans, 0)->ts);
    varying_partitions |= (uint64_t)(chunked_at(spans, i)->partition ^ chunked_at(spans, 0)->partition);
  }
  int time_bits = 64 - __builtin_clzll(varying_times | 1);
  bool is_one_key = time_bits < 64 && time_bits <= __builtin_clzll(varying_partitions | 1);
  for (uint32_t i = 0; i < spans->count; i++) {
    const Span *span = chunked_at(spans, i);
    uint64_t key = sort_key_of(span->ts);
    if (is_one_key) key = (uint64_t)span->partition << time_bits | (key & ((UINT64_C(1) << time_bits) - 1));
    *chunked_at(order, i) = (Keyed){key, i};
  }
  TRY(keyed_column_sort(order));
  if (is_one_key) return SQLITE_OK;
  for (uint32_t i = 0; i < spans->count; i++) {
    TRY(job_poll_at(job, i));
    Keyed *item = chunked_at(order, i);
    item->key = sort_key_of(chunked_at(spans, item->id)->partition);
  }
  return keyed_column_sort(order);
}

static int copy_in_order(const SpanColumn *spans, KeyedColumn *order, SpanColumn *sorted, Job *job) {
  TRY(find_order(spans, order, job));
  TRY(chunked_resize(sorted, spans->count));
  for (uint32_t i = 0; i < spans->count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t ahead = MIN(i + SPANS_AHEAD, spans->count - 1), wanted = chunked_at(order, ahead)->id;
    __builtin_prefetch(chunked_at(spans, wanted));
    *chunked_at(sorted, i) = *chunked_at(spans, chunked_at(order, i)->id);
  }
  return SQLITE_OK;
}

/* Gives the place of the first span that overlaps the one before, or NO_ID. It also moves an instant ahead of a span
 * that begins at the same time, so that the ends in a partition never decrease. */
static uint32_t find_overlap(SpanColumn *spans) {
  for (uint32_t i = 1; i < spans->count; i++) {
    Span *before = chunked_at(spans, i - 1), *span = chunked_at(spans, i);
    if (before->partition != span->partition || span_end(before) <= span->ts) continue;
    if (span->dur > 0 || span->ts != before->ts) return i;
    Span instant = *span;
    *span = *before;
    *before = instant;
  }
  return NO_ID;
}

int spans_sort(SpanColumn *spans, uint32_t *overlap, Job *job) {
  if (!are_in_order(spans)) {
    KeyedColumn order = {0};
    SpanColumn sorted = {0};
    int rc = copy_in_order(spans, &order, &sorted, job);
    chunked_free(&order);
    chunked_free(spans);
    *spans = sorted;
    TRY(rc);
  }
  *overlap = find_overlap(spans);
  return SQLITE_OK;
}

/* A cursor on one side's spans in one partition. It stands on a span, or on a gap between spans if `row` is NO_ID. */
typedef struct {
  const SpanSide *side;
  uint32_t next, stop; /* the spans that are still to come */
  int64_t ts, end;
  uint32_t row;
  bool is_unfinished; /* its `dur` is -1 */
} Lane;

/* Moves to the next span or gap. Returns false if there is none. */
static inline bool lane_step(Lane *lane) {
  const Span *span = lane->next < lane->stop ? chunked_at(&lane->side->spans, lane->next) : NULL;
  int64_t gap_end = span ? span->ts : INT64_MAX;
  if (lane->side->is_padded && lane->end < gap_end) {
    *lane = (Lane){lane->side, lane->next, lane->stop, lane->end, gap_end, NO_ID};
    return true;
  }
  if (span) *lane = (Lane){lane->side, lane->next + 1, lane->stop, span->ts, span_end(span), span->row, span->dur < 0};
  return span != NULL;
}

/* Passes over the spans that end before `ts`, so that a short partition does not pay for a long unpartitioned side. */
static inline void lane_skip(Lane *lane, int64_t ts) {
  const SpanColumn *spans = &lane->side->spans;
  for (uint32_t stride = 1; stride;) {
    uint32_t last = lane->next + stride - 1;
    if (last < lane->stop && span_end(chunked_at(spans, last)) < ts) {
      lane->next = last + 1;
      lane->end = span_end(chunked_at(spans, last));
      stride *= 2;
    } else {
      stride /= 2;
    }
  }
}

static bool lanes_meet(const Lane *left, const Lane *right) {
  if (left->row == NO_ID && right->row == NO_ID) return false;
  if (left->ts == right->ts) return true; /* a gap has a length, so it holds whatever begins with it */
  return left->ts < right->ts ? right->ts < left->end : left->ts < right->end;
}

static int add_row(const Lane *left, const Lane *right, int64_t partition, JoinedColumn *joined, Job *job) {
  if (joined->count == MOST_SPANS)
    return job_fail(job, "a span join gives more than %d rows, which is the limit; filter its sides", MOST_SPANS);
  int64_t ts = MAX(left->ts, right->ts);
  int64_t dur = left->is_unfinished || right->is_unfinished ? -1 : MIN(left->end, right->end) - ts;
  return chunked_push(joined, (JoinedSpan){partition, ts, dur, {left->row, right->row}});
}

static int join_lanes(Lane left, Lane right, int64_t partition, JoinedColumn *joined, uint64_t *steps, Job *job) {
  for (bool has_more = lane_step(&left) && lane_step(&right); has_more;) {
    TRY(job_poll_at(job, (*steps)++));
    if (lanes_meet(&left, &right)) TRY(add_row(&left, &right, partition, joined, job));
    if (left.end == right.end ? left.row == NO_ID && right.row != NO_ID : left.end < right.end) {
      if (left.end < right.ts) lane_skip(&left, right.ts);
      has_more = lane_step(&left);
    } else {
      if (right.end < left.ts) lane_skip(&right, left.ts);
      has_more = lane_step(&right);
    }
  }
  return SQLITE_OK;
}

/* Moves *first past the side's spans of this partition. */
static Lane take_lane(const SpanSide *side, int64_t partition, uint32_t *first) {
  if (!side->is_partitioned) return (Lane){side, 0, side->spans.count, .end = INT64_MIN};
  uint32_t start = *first;
  while (*first < side->spans.count && chunked_at(&side->spans, *first)->partition == partition) ++*first;
  return (Lane){side, start, *first, .end = INT64_MIN};
}

/* Finds the smallest partition that either side has left. Returns false if there is none. */
static bool next_partition(const SpanSide sides[SIDES], const uint32_t firsts[SIDES], int64_t *partition) {
  bool is_found = false;
  *partition = INT64_MAX;
  for (int i = 0; i < SIDES; i++) {
    if (!sides[i].is_partitioned || firsts[i] == sides[i].spans.count) continue;
    *partition = MIN(*partition, chunked_at(&sides[i].spans, firsts[i])->partition);
    is_found = true;
  }
  return is_found;
}

int spans_join(const SpanSide sides[SIDES], JoinedColumn *joined, Job *job) {
  uint32_t firsts[SIDES] = {0};
  uint64_t steps = 0;
  int64_t partition;
  bool is_single = !sides[LEFT].is_partitioned && !sides[RIGHT].is_partitioned;
  for (; next_partition(sides, firsts, &partition) || is_single; is_single = false) {
    TRY(job_poll_at(job, steps++));
    TRY(join_lanes(take_lane(&sides[LEFT], partition, &firsts[LEFT]),
                   take_lane(&sides[RIGHT], partition, &firsts[RIGHT]), partition, joined, &steps, job));
  }
  return SQLITE_OK;
}
