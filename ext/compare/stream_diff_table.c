/* perf_stream_diff: the hottest streams of two profiles, side by side. */
#include "ext/compare/sides.h"
#include "vtab/analysis/diff/stream_diff.h"
#include "vtab/base/value.h"

enum { TOP_ARGUMENT = SIDES, MATCH_ARGUMENT, DEFAULT_TOP = 5 };

typedef struct {
  Sides sides;
  StreamDiff diff;
} DiffState;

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
  DiffState *state = rows->state;
  TRY(sides_open(&state->sides, rows, detail == BY_LINE ? STAGE_STACKS | STAGE_LINES : STAGE_STACKS));
  TRY(stream_diff_build(&state->diff, &state->sides.comparison, detail, top, rows->job));
  return rows_use_array(rows, &state->diff.rows);
}

static void clear_diff(void *pointer) {
  DiffState *state = pointer;
  stream_diff_free(&state->diff);
  sides_free(&state->sides);
}

static const StreamPair *pair_of(const At *at) { return at_item(at); }
static uint32_t to_event(const At *at) { return pair_of(at)->event; }

static Cell get_status(const At *at) {
  static const char *const names[] = {"matched", "old_only", "new_only"};
  return cell_text(names[pair_status(pair_of(at))]);
}

static Cell get_stream(const At *at) {
  StreamDiff *diff = &((DiffState *)at->rows->state)->diff;
  Side side = pair_shown_side(pair_of(at));
  return cell_scratch(at->rows, stream_text(&diff->streams[side], pair_of(at)->streams[side], &at->rows->scratch));
}

static Cell get_hits_pct(const At *at) { return cell_real(pair_percent(pair_of(at), at->column->parameter)); }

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
const Table stream_diff_table = {"perf_stream_diff",
                                 columns,
                                 .typical_rows = 20,
                                 open_diff,
                                 sizeof(DiffState),
                                 clear_diff,
                                 {"old", "new", "top", "match"},
                                 SIDES,
                                 .is_direct_only = true};
