/* perf_trace_json writes intervals, called slices, in Chrome's Trace Event Format. A viewer draws a track as one stack
 * of nested slices, and drops or cuts a slice that overlaps another without nesting. Such a slice therefore goes to a
 * further lane of its track, and each lane is written as a thread of its own. */
#include "ext/core/function.h"
#include "ext/export/export.h"
#include "ext/export/json.h"
#include "vtab/base/utf8.h"

enum { TRACK, NAME, TS, DUR, ARGS };
enum { UNFINISHED = -1, MICROSECONDS = 3, ONLY_PID = 1 };
enum { BEGIN = 'B', END = 'E', INSTANT = 'i' };

/* Viewers read microseconds as doubles, which are exact to the nanosecond up to this time. */
#define LAST_EXACT_TIME (INT64_C(1) << 51)

/* A part of Trace.texts. */
typedef struct {
  uint32_t start, size;
} Text;

typedef struct {
  int64_t ts, dur; /* `dur` is 0 for an instant */
  Text name, args; /* `args` is empty if there are none */
  uint32_t track, lane;
} TraceSlice;

typedef struct {
  Text name;
  uint32_t lanes, first_tid;
} TraceTrack;

typedef struct {
  CHUNKED(TraceSlice) slices;
  ARRAY(TraceTrack) tracks;
  Map track_by_name;
  Buffer texts;

  /* The remaining fields are used only while the file is written. */
  KeyedColumn by_start, by_end;   /* both sorted by track first; at equal starts, longest first */
  ARRAY(const TraceSlice *) open; /* the nested slices of a lane that have not ended */
  IdArray free_lanes;
  int64_t origin; /* is subtracted from each time */
  sqlite3_stmt *json_kind;
  Buffer scratch;
} Trace;

static const char *text_of(const Trace *trace, Text text) {
  return text.size ? (const char *)trace->texts.items + text.start : "";
}

static TraceSlice *slice_at(const Trace *trace, const KeyedColumn *order, uint32_t place) {
  uint32_t id = chunked_at(order, place)->id;
  return chunked_at(&trace->slices, id);
}

static int64_t slice_end(const TraceSlice *slice) {
  return slice->dur == UNFINISHED ? INT64_MAX : slice->ts + MAX(slice->dur, 0);
}

static int keep_text(Call *call, int index, const char *for_null, Text *kept) {
  Trace *trace = call->state;
  bool is_null = index >= call->count || call_is_null(call, index);
  if (!is_null && sqlite3_value_type(call->arguments[index]) == SQLITE_BLOB)
    return job_fail(&call->job, "argument %d of perf_trace_json is a blob; cast it to text, or use hex()", index + 1);
  const char *text = is_null ? for_null : (const char *)sqlite3_value_text(call->arguments[index]);
  if (!text) return SQLITE_NOMEM;
  size_t size = is_null ? strlen(text) : (size_t)sqlite3_value_bytes(call->arguments[index]);
  uint32_t start = trace->texts.count;
  TRY(export_check_size(start + size + trace->slices.count * UINT64_C(32),
                        &call->job)); /* an event takes at least 32 bytes */
  TRY(utf8_append(&trace->texts, text, size));
  *kept = (Text){start, trace->texts.count - start};
  return SQLITE_OK;
}

static int find_track(Call *call, uint32_t *id) {
  Trace *trace = call->state;
  Text name;
  TRY(keep_text(call, TRACK, UNKNOWN_NAME, &name));
  Key key = key_of_bytes(text_of(trace, name), name.size);
  if (map_get(&trace->track_by_name, key) != NO_ID) trace->texts.count = name.start;
  return map_intern(&trace->track_by_name, key, &trace->tracks, id, (TraceTrack){name, .lanes = 1});
}

static int read_times(Call *call, TraceSlice *slice) {
  if (!value_as_integer(call->arguments[TS], &slice->ts) || slice->ts == NO_VALUE) {
    return job_fail(&call->job,
                    "perf_trace_json got the ts %s; give whole nanoseconds, and leave out rows without a time",
                    value_for_message(call->arguments[TS]));
  }
  int64_t end;
  if (call_is_null(call, DUR) || (value_as_integer(call->arguments[DUR], &slice->dur) && slice->dur >= UNFINISHED &&
                                  !__builtin_add_overflow(slice->ts, slice->dur, &end)))
    return SQLITE_OK;
  return job_fail(&call->job,
                  "perf_trace_json got the dur %s; give whole nanoseconds that end within 64 bits, NULL for an "
                  "instant, or -1 for a slice that never ended",
                  value_for_message(call->arguments[DUR]));
}

static int trace_step(Call *call) {
  Trace *trace = call->state;
  TraceSlice slice = {0};
  TRY(read_times(call, &slice));
  TRY(find_track(call, &slice.track));
  TRY(keep_text(call, NAME, UNKNOWN_NAME, &slice.name));
  TRY(keep_text(call, ARGS, "", &slice.args));
  return chunked_push(&trace->slices, slice);
}

static uint64_t key_of_track(const TraceSlice *slice) { return slice->track; }
static uint64_t key_of_lane(const TraceSlice *slice) { return (uint64_t)slice->track << 32 | slice->lane; }
static uint64_t key_of_start(const TraceSlice *slice) { return sort_key_of(slice->ts); }
static uint64_t key_of_end(const TraceSlice *slice) { return sort_key_of(slice_end(slice)); }
static uint64_t key_of_late_end(const TraceSlice *slice) { return ~key_of_end(slice); }

/* The sort is stable, so to order by several keys, sort by the most significant one last. */
static int sort_by(Trace *trace, KeyedColumn *order, uint64_t (*key_of)(const TraceSlice *), Job *job) {
  for (uint32_t place = 0; place < trace->slices.count; place++) {
    TRY(job_poll_at(job, place));
    if (place == order->count) TRY(chunked_push(order, (Keyed){.id = place}));
    chunked_at(order, place)->key = key_of(slice_at(trace, order, place));
  }
  return keyed_column_sort(order);
}

static int sort_slices(Trace *trace, Job *job) {
  TRY(sort_by(trace, &trace->by_start, key_of_late_end, job));
  TRY(sort_by(trace, &trace->by_start, key_of_start, job));
  TRY(sort_by(trace, &trace->by_start, key_of_track, job));
  TRY(sort_by(trace, &trace->by_end, key_of_end, job));
  return sort_by(trace, &trace->by_end, key_of_track, job);
}

/* A slice goes to its track's first lane if it nests there. Each further lane holds one slice at a time. */
static int assign_lanes(Trace *trace, Job *job) {
  for (uint32_t place = 0, ended = 0; place < trace->slices.count; place++) {
    TRY(job_poll_at(job, place));
    TraceSlice *slice = slice_at(trace, &trace->by_start, place);
    if (place && slice_at(trace, &trace->by_start, place - 1)->track != slice->track) {
      trace->open.count = trace->free_lanes.count = 0;
      ended = place;
    }
    for (; ended < place && slice_end(slice_at(trace, &trace->by_end, ended)) <= slice->ts; ended++) {
      uint32_t lane = slice_at(trace, &trace->by_end, ended)->lane;
      if (lane) TRY(array_push(&trace->free_lanes, lane));
    }
    while (trace->open.count && slice_end(*array_last(&trace->open)) <= slice->ts) trace->open.count--;
    if (!trace->open.count || slice_end(slice) <= slice_end(*array_last(&trace->open))) {
      TRY(array_push(&trace->open, slice));
    } else {
      slice->lane = trace->free_lanes.count ? trace->free_lanes.items[--trace->free_lanes.count]
                                            : trace->tracks.items[slice->track].lanes++;
    }
  }
  return SQLITE_OK;
}

/* A viewer drops negative times and rounds very large ones. If there are any, all times count from the first slice. */
static int find_origin(Trace *trace, Job *job) {
  int64_t first = INT64_MAX, last = 0, span;
  for (uint32_t id = 0; id < trace->slices.count; id++) {
    const TraceSlice *slice = chunked_at(&trace->slices, id);
    first = MIN(first, slice->ts);
    last = MAX(last, slice->ts + MAX(slice->dur, 0));
  }
  trace->origin = first < 0 || last > LAST_EXACT_TIME ? first : 0;
  if (!__builtin_sub_overflow(last, trace->origin, &span)) return SQLITE_OK;
  return job_fail(job, "the times given to perf_trace_json span more than 63 bits hold; check the ts of each row");
}

static int put_lane(Trace *trace, const TraceTrack *track, uint32_t lane, Buffer *out) {
  trace->scratch.count = 0;
  TRY(buffer_append(&trace->scratch, text_of(trace, track->name), track->name.size));
  if (lane) TRY(buffer_format(&trace->scratch, " (%u)", lane + 1));
  TRY(buffer_format(out, ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%u,\"name\":\"thread_name\",\"args\":", ONLY_PID,
                    track->first_tid + lane));
  JsonValue name = trace->scratch.count ? json_sized_text(trace->scratch.items, trace->scratch.count) : json_text("");
  TRY(json_put_object(out, JSON_MEMBERS({"name", name})));
  return json_put(out, "}");
}

static int put_tracks(Trace *trace, Buffer *out, Job *job) {
  TRY(buffer_format(out, "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"perfsql\"}}",
                    ONLY_PID));
  uint32_t tid = ONLY_PID + 1; /* a tid that equals the pid would mark the main thread */
  for (uint32_t id = 0; id < trace->tracks.count; id++) {
    TraceTrack *track = &trace->tracks.items[id];
    track->first_tid = tid;
    for (uint32_t lane = 0; lane < track->lanes; lane++) {
      TRY(job_poll_at(job, tid++));
      TRY(put_lane(trace, track, lane, out));
      TRY(export_check_size(out->count, job));
    }
  }
  return SQLITE_OK;
}

/* Finds out whether the text is JSON, and whether it is an object. Both SQL functions are needed. In SQLite 3.40
 * json_valid also gives 0 when it is out of memory, so json_type comes first, and fails on most bad JSON. In later
 * versions json_type accepts JSON5, which json_valid then refuses. */
static int classify(Trace *trace, JsonValue text, bool *is_json, bool *is_object, Job *job) {
  if (!trace->json_kind) TRY(job_prepare(job, &trace->json_kind, "SELECT json_type(?1) = 'object', json_valid(?1)"));
  TRY(job_adopt_error(job, sqlite3_bind_text(trace->json_kind, 1, text.text, (int)text.size, SQLITE_STATIC)));
  /* SQLite would not look past a NUL. */
  *is_json = !memchr(text.text, 0, text.size) && sqlite3_step(trace->json_kind) == SQLITE_ROW &&
             sqlite3_column_int(trace->json_kind, 1);
  *is_object = *is_json && sqlite3_column_int(trace->json_kind, 0);
  int rc = sqlite3_reset(trace->json_kind);
  return rc == SQLITE_ERROR ? SQLITE_OK : job_adopt_error(job, rc);
}

/* Writes a slice's args to the scratch buffer, which stays empty if there are none. They must be an object, so other
 * JSON and plain text become the member "value" of one. */
static int make_args(Trace *trace, Text args, Job *job) {
  trace->scratch.count = 0;
  if (!args.size) return SQLITE_OK;
  JsonValue value = json_sized_text(text_of(trace, args), args.size);
  bool is_json, is_object;
  TRY(classify(trace, value, &is_json, &is_object, job));
  if (is_json) value.kind = JSON_VERBATIM;
  return is_object ? json_put_value(&trace->scratch, value)
                   : json_put_object(&trace->scratch, JSON_MEMBERS({"value", value}));
}

static int put_event(const Trace *trace, const TraceSlice *slice, char phase, JsonValue args, Buffer *out, Job *job) {
  int64_t ts = (phase == END ? slice_end(slice) : slice->ts) - trace->origin;
  TRY(json_put(out, ",\n"));
  TRY(json_put_object(out,
                      JSON_MEMBERS({"ph", json_sized_text(&phase, 1)}, {"s", json_text(phase == INSTANT ? "t" : NULL)},
                                   {"pid", json_integer(ONLY_PID)},
                                   {"tid", json_id(trace->tracks.items[slice->track].first_tid + slice->lane)},
                                   {"name", json_sized_text(text_of(trace, slice->name), slice->name.size)},
                                   {"ts", json_decimal(ts, MICROSECONDS)}, {"args", args})));
  return export_check_size(out->count, job);
}

/* Writes the ends of the open slices that do not contain `next`, or of all if that is NULL. */
static int put_ends(Trace *trace, const TraceSlice *next, Buffer *out, Job *job) {
  for (; trace->open.count; trace->open.count--) {
    const TraceSlice *slice = *array_last(&trace->open);
    if (next && key_of_lane(next) == key_of_lane(slice) && slice_end(slice) > next->ts) break;
    TRY(job_poll_at(job, trace->open.count));
    /* An end gets empty args so that it differs from any beginning. Otherwise speedscope would pair it with a slice of
     * the same name that begins at the same time. */
    if (slice->dur != UNFINISHED) TRY(put_event(trace, slice, END, json_literal("{}"), out, job));
  }
  return SQLITE_OK;
}

/* Each slice is written as two events, a beginning and an end. Given one event with a duration, a viewer would add two
 * doubles, and the rounding could make the slice overlap the next. */
static int put_slices(Trace *trace, Buffer *out, Job *job) {
  TRY(sort_by(trace, &trace->by_start, key_of_lane, job));
  trace->open.count = 0;
  for (uint32_t place = 0; place < trace->slices.count; place++) {
    const TraceSlice *slice = slice_at(trace, &trace->by_start, place);
    TRY(job_poll_at(job, place));
    TRY(put_ends(trace, slice, out, job));
    TRY(make_args(trace, slice->args, job));
    TRY(put_event(trace, slice, slice->dur ? BEGIN : INSTANT, json_written(&trace->scratch), out, job));
    if (slice->dur) TRY(array_push(&trace->open, slice));
  }
  return put_ends(trace, NULL, out, job);
}

static int put_trace(Trace *trace, Buffer *out, Job *job) {
  TRY(find_origin(trace, job));
  TRY(sort_slices(trace, job));
  TRY(assign_lanes(trace, job));
  TRY(json_put(out, "{\"traceEvents\":[\n"));
  TRY(put_tracks(trace, out, job));
  TRY(put_slices(trace, out, job));
  TRY(buffer_format(out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin_ns\":\"%lld\"}}\n",
                    (long long)trace->origin));
  return export_check_size(out->count, job);
}

static int trace_finish(Call *call) {
  Buffer json = {0};
  int rc = put_trace(call->state, &json, &call->job);
  if (rc) {
    array_free(&json);
  } else {
    sqlite3_result_text64(call->context, (const char *)json.items, json.count, sqlite3_free, SQLITE_UTF8);
  }
  return rc;
}

static void trace_clear(void *state) {
  Trace *trace = state;
  sqlite3_finalize(trace->json_kind);
  chunked_free(&trace->slices);
  array_free(&trace->tracks);
  map_free(&trace->track_by_name);
  array_free(&trace->texts);
  chunked_free(&trace->by_start);
  chunked_free(&trace->by_end);
  array_free(&trace->open);
  array_free(&trace->free_lanes);
  array_free(&trace->scratch);
}

const SqlFunction chrome_trace_functions[] = {
    {"perf_trace_json", 4, 5, DIRECT, trace_step, sizeof(Trace), trace_finish, trace_clear, .yields = true},
    {0},
};
