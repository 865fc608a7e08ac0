#include "vtab/analysis/diff/stream_diff.h"

static uint32_t event_number(const StreamDiff *diff, Side side, const Stream *stream) {
  return matching_number(&diff->comparison->events, side, stream->event);
}

static Key key_of_stream(const void *context, Side side, uint32_t id) {
  const StreamDiff *diff = context;
  const Stream *stream = &diff->streams[side].list.items[id];
  return key_join(stream->key, (Key){event_number(diff, side, stream)});
}

static int add_top_streams(StreamDiff *diff, Side side, int64_t top) {
  for (uint32_t i = 0; i < diff->streams[side].list.count; i++) {
    const Stream *stream = &diff->streams[side].list.items[i];
    uint32_t partner = diff->matching.partner[side][i];
    const Stream *other = partner == NO_ID ? NULL : &diff->streams[!side].list.items[partner];
    if (stream->rank > top || (side == NEW && other && other->rank <= top)) continue;
    StreamPair pair = {.event = event_number(diff, side, stream)};
    pair.streams[side] = stream;
    pair.streams[!side] = other;
    TRY(array_push(&diff->rows, pair));
  }
  return SQLITE_OK;
}

static int compare_pairs(const void *left, const void *right) {
  const StreamPair *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(pair_status(a), pair_status(b));
  if (!order)
    order = COMPARE(MAX(pair_percent(b, OLD), pair_percent(b, NEW)), MAX(pair_percent(a, OLD), pair_percent(a, NEW)));
  return order ? order : COMPARE(a->streams[pair_shown_side(a)]->rank, b->streams[pair_shown_side(b)]->rank);
}

int stream_diff_build(StreamDiff *diff, const Comparison *comparison, StreamDetail detail, int64_t top, Job *job) {
  diff->comparison = comparison;
  for (Side side = OLD; side < SIDES; side++) {
    diff->streams[side] = (Streams){comparison->stacks[side], comparison->shown[side], detail,
                                    &comparison->module_numbers[side], &comparison->foldings[side]};
    TRY(streams_build(&diff->streams[side], NULL, job));
  }
  TRY(matching_init(&diff->matching, diff->streams[OLD].list.count, diff->streams[NEW].list.count));
  TRY(matching_pass(&diff->matching, key_of_stream, diff));
  for (Side side = OLD; side < SIDES; side++) TRY(add_top_streams(diff, side, top));
  array_sort(&diff->rows, compare_pairs);
  return SQLITE_OK;
}

void stream_diff_free(StreamDiff *diff) {
  streams_free(&diff->streams[OLD]);
  streams_free(&diff->streams[NEW]);
  matching_free(&diff->matching);
  array_free(&diff->rows);
}
