/* perf_span, which pairs the samples of a begin event and an end event. */
#include "vtab/analysis/span/spans.h"
#include "vtab/analysis/suggestions.h"
#include "vtab/base/value.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

typedef struct {
  SpanKey key;
  Spans spans;
} SpanRows;

static Suggestions closest_labels(const Events *events, const char *wanted) {
  Suggestions suggestions = {wanted};
  for (uint32_t i = 0; i < events->count; i++) suggestions_consider(&suggestions, events->items[i].label);
  return suggestions;
}

/* Whether no event's label is even close to this one. The event is then taken to be unrecorded rather than mistyped. */
static bool is_unrecorded(const Events *events, sqlite3_value *label) {
  const char *wanted = sqlite3_value_type(label) == SQLITE_TEXT ? (const char *)sqlite3_value_text(label) : NULL;
  return wanted && !closest_labels(events, wanted).closest[0].name;
}

static int fail_with_suggestions(const Events *events, const char *wanted, Job *job) {
  Suggestions suggestions = closest_labels(events, wanted);
  Buffer labels = {0};
  int rc = suggestions_list(&suggestions, &labels);
  if (!rc) {
    rc = job_fail(job, "perf_span found no event '%s' in the profile%s; perf_event lists those that were recorded",
                  wanted, (const char *)labels.items);
  }
  array_free(&labels);
  return rc;
}

static int find_event(const Events *events, sqlite3_value *label, uint32_t *event, Job *job) {
  if (sqlite3_value_type(label) != SQLITE_TEXT) {
    return job_fail(job, "perf_span was given %s for an event; give its label, from perf_event.event",
                    value_for_message(label));
  }
  const char *wanted = (const char *)sqlite3_value_text(label);
  if (!wanted) return SQLITE_NOMEM;
  for (*event = 0; *event < events->count; ++*event) {
    if (!strcmp(events->items[*event].label, wanted)) return SQLITE_OK;
  }
  return fail_with_suggestions(events, wanted, job);
}

static int read_key(SpanKey *key, sqlite3_value *argument, Job *job) {
  if (!argument || sqlite3_value_type(argument) == SQLITE_NULL) return SQLITE_OK;
  if (sqlite3_value_type(argument) != SQLITE_TEXT)
    return job_fail(job, "the key of perf_span is not text; list fields there, as in 'dev,sector'");
  const char *list = (const char *)sqlite3_value_text(argument);
  return list ? span_key_parse(key, list, job) : SQLITE_NOMEM;
}

static int open_spans(Rows *rows) {
  const Model *model = rows_model(rows);
  SpanRows *state = rows->state;
  uint32_t begin, end;
  if (is_unrecorded(&model->events, rows->arguments[0]) && is_unrecorded(&model->events, rows->arguments[1]))
    return rows_use_chunked(rows, &state->spans);
  TRY(find_event(&model->events, rows->arguments[0], &begin, rows->job));
  TRY(find_event(&model->events, rows->arguments[1], &end, rows->job));
  if (begin == end) {
    return job_fail(rows->job,
                    "perf_span was given '%s' twice; for the time from one sample to the next, use lead(ts) on "
                    "perf_script",
                    model->events.items[begin].label);
  }
  TRY(read_key(&state->key, rows->arguments[2], rows->job));
  TRY(spans_pair(&state->spans, model, begin, end, &state->key, rows->job));
  return rows_use_chunked(rows, &state->spans);
}

static void clear_spans(void *pointer) {
  SpanRows *state = pointer;
  span_key_free(&state->key);
  chunked_free(&state->spans);
}

static uint32_t to_first_sample(const At *at) { return span_first_sample(at_item(at)); }
static Cell get_utid(const At *at) { return cell_id(sample_context(model_at(at), to_first_sample(at))->utid); }

static Cell get_dur(const At *at) {
  const Span *span = at_item(at);
  if (span->begin == NO_ID || span->end == NO_ID) return cell_null();
  return cell_integer(sample_ts(model_at(at), span->end) - sample_ts(model_at(at), span->begin));
}

static Cell get_key(const At *at) {
  const SpanKey *key = &((const SpanRows *)at->rows->state)->key;
  if (!key->count) return cell_null();
  return cell_scratch(at->rows, span_key_json(key, model_at(at), to_first_sample(at), &at->rows->scratch));
}

static const Column columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED, .via = to_first_sample},
    {"dur", "INTEGER", get_dur},
    {"utid", "INTEGER", get_utid, .flags = COMMON},
    {"depth", "INTEGER", FIELD(Span, depth), COMMON},
    {"key", "TEXT", get_key},
    {"sample_id", "INTEGER", FIELD(Span, begin)},
    {"end_sample_id", "INTEGER", FIELD(Span, end)},
    {0},
};
const Table span_table = {"perf_span",
                          columns,
                          STAGE_SAMPLES,
                          100000,
                          open_spans,
                          sizeof(SpanRows),
                          clear_spans,
                          .arguments = {"in_begin", "in_end", "in_key"},
                          .required_arguments = 2};
