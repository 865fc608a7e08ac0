/* perf_stream_diff: the hottest streams of two profiles, side by side. */
#include "ext/compare/comparison.h"
#include "ext/functions.h"
#include "vtab/profile/streams.h"

enum { TOP_ARGUMENT = SIDES, MATCH_ARGUMENT, DEFAULT_TOP = 5 };

typedef struct {
  const Stream *streams[SIDES]; /* NULL on a side that never ran it */
  uint32_t event;               /* a matching number */
} StreamPair;

typedef struct {
  Comparison comparison;
  Streams streams[SIDES];
  Matching matching;
  ARRAY(StreamPair) rows;
} StreamDiff;

static uint32_t event_number(const StreamDiff *diff, Side side, const Stream *stream) {
  return matching_number(&diff->comparison.events, side, stream->event);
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

static double hits_pct(const Stream *stream) {
  return stream ? cell_percent(stream->tally.period, stream->event_period).real : 0;
}
static int status_of(const StreamPair *pair) { return !pair->streams[OLD] ? 2 : !pair->streams[NEW]; }
static Side shown_side(const StreamPair *pair) { return pair->streams[NEW] ? NEW : OLD; }

static int compare_pairs(const void *left, const void *right) {
  const StreamPair *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(status_of(a), status_of(b));
  if (!order)
    order = COMPARE(MAX(hits_pct(b->streams[OLD]), hits_pct(b->streams[NEW])),
                    MAX(hits_pct(a->streams[OLD]), hits_pct(a->streams[NEW])));
  return order ? order : COMPARE(a->streams[shown_side(a)]->rank, b->streams[shown_side(b)]->rank);
}

static int read_choices(const Rows *rows, int64_t *top, StreamDetail *detail) {
  sqlite3_value *count = rows->arguments[TOP_ARGUMENT], *match = rows->arguments[MATCH_ARGUMENT];
  *top = DEFAULT_TOP;
  if (count && (!value_as_integer(count, top) || *top < 1))
    return job_fail(rows->job, "perf_stream_diff got '%s' for its top; give a whole number from 1 up",
                    value_for_message(count));
  const char *word = match ? value_for_message(match) : "line";
  *detail = sqlite3_stricmp(word, "function") ? BY_LINE : BY_FUNCTION_ONLY;
  if (*detail == BY_FUNCTION_ONLY || !sqlite3_stricmp(word, "line")) return SQLITE_OK;
  return job_fail(rows->job, "perf_stream_diff cannot match by '%s'; give 'line' or 'function'", word);
}

static int open_diff(Rows *rows) {
  int64_t top;
  StreamDetail detail;
  TRY(read_choices(rows, &top, &detail));
  StreamDiff *diff = rows->owned = items_new_filled(1, sizeof *diff, 0);
  if (!diff) return SQLITE_NOMEM;
  TRY(comparison_open(&diff->comparison, rows, detail == BY_LINE ? STAGE_LINES : STAGE_SYMBOLS));
  for (Side side = OLD; side < SIDES; side++) {
    diff->streams[side] = (Streams){diff->comparison.profiles[side], detail, &diff->comparison.module_numbers[side]};
    TRY(streams_build(&diff->streams[side], NULL, rows->job));
  }
  TRY(matching_init(&diff->matching, diff->streams[OLD].list.count, diff->streams[NEW].list.count));
  TRY(matching_pass(&diff->matching, key_of_stream, diff));
  for (Side side = OLD; side < SIDES; side++) TRY(add_top_streams(diff, side, top));
  array_sort(&diff->rows, compare_pairs);
  return rows_use_array(rows, &diff->rows);
}

static void close_diff(Rows *rows) {
  StreamDiff *diff = rows->owned;
  comparison_free(&diff->comparison);
  streams_free(&diff->streams[OLD]);
  streams_free(&diff->streams[NEW]);
  matching_free(&diff->matching);
  array_free(&diff->rows);
}

static const StreamPair *pair_of(const At *at) { return at_item(at); }
static uint32_t to_event(const At *at) { return pair_of(at)->event; }

static Cell get_status(const At *at) {
  static const char *const names[] = {"matched", "old_only", "new_only"};
  return cell_text(names[status_of(pair_of(at))]);
}

static Cell get_stream(const At *at) {
  StreamDiff *diff = at->rows->owned;
  Side side = shown_side(pair_of(at));
  return cell_scratch(at->rows, stream_text(&diff->streams[side], pair_of(at)->streams[side], &at->rows->scratch));
}

static Cell get_hits_pct(const At *at) { return cell_real(hits_pct(pair_of(at)->streams[at->column->parameter])); }

static Cell get_cycles(const At *at) {
  const Stream *stream = pair_of(at)->streams[at->column->parameter];
  return stream ? cell_real(stream->cycles) : cell_null();
}

static const Column columns[] = {
    {"event", "TEXT", get_paired_event_label, .flags = COMMON, .via = to_event},
    {"status", "TEXT", get_status, .flags = COMMON},
    {"stream", "TEXT", get_stream},
    {"old_hits_pct", "REAL", get_hits_pct, OLD, COMMON},
    {"new_hits_pct", "REAL", get_hits_pct, NEW, COMMON},
    {"old_cycles", "REAL", get_cycles, OLD, COMMON},
    {"new_cycles", "REAL", get_cycles, NEW, COMMON},
    {"old_event_id", "INTEGER", get_paired_event_id, OLD, COMMON, .via = to_event},
    {"new_event_id", "INTEGER", get_paired_event_id, NEW, COMMON, .via = to_event},
    {0},
};
const Table stream_diff_table = {
    "perf_stream_diff",    columns, STAGE_NONE, 20, open_diff, close_diff, {"old", "new", "top", "match"}, SIDES,
    .is_direct_only = true};
