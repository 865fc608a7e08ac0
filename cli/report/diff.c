/* perfsql diff: the functions that changed most, a flame graph of the change, and a gate for CI. */
#include <stdlib.h>
#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/events.h"
#include "cli/report/filters.h"
#include "cli/report/output_file.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"
#include "cli/report/row_limit.h"
#include "cli/report/runners.h"

DECLARE_QUERY(diff);
DECLARE_QUERY(diff_events);
DECLARE_QUERY(diff_flamegraph);
DECLARE_QUERY(diff_growth);
DECLARE_QUERY(diff_sleeps);
DECLARE_QUERY(summed_samples);

#define EXIT_GREW 1
/* With fewer samples, even a function that has all of them is not three standard errors away from zero. */
#define FEWEST_SAMPLES 10
#define UNKNOWN_COUNT 0

enum { OLD, NEW };
/* These are the columns of diff_events.sql. */
enum { LABEL, OLD_ID, NEW_ID, OLD_SAMPLES, NEW_SAMPLES, OLD_PERIOD, NEW_PERIOD, IS_CHOSEN };

typedef struct {
  const char *table;     /* perf_diff with its arguments */
  const char *condition; /* It keeps the chosen events that both sides have. */
  const char *drawn;     /* the event that a flame graph shows: Events.first, if both sides have it */
  int drawn_ids[2];
  char *notes;      /* lines that give the totals, and reasons to doubt the comparison */
  bool is_unsure;   /* whether a side has too few samples of Events.first */
  bool lacks_noise; /* whether a file does not say how many samples it sums */
} Comparison;

/* Says why the row's event cannot be compared, or gives NULL if both sides have samples of it. */
static const char *why_incomparable(const Request *request, sqlite3_stmt *row, const char *label) {
  if (sqlite3_column_type(row, NEW_ID) == SQLITE_NULL) {
    if (!query_has_rows(request, text_format("SELECT 1 FROM new.perf_event WHERE event = %Q", label)))
      return text_format("'%s' lacks the event %s", request->paths[NEW], label);
    return text_format("the two profiles count %s differently, as when only one includes the kernel", label);
  }
  for (int side = OLD; side <= NEW; side++) {
    if (!sqlite3_column_int64(row, OLD_SAMPLES + side)) {
      return text_format("'%s' has no sample of %s%s", request->paths[side], label,
                         request_has_any(request, SAMPLE_FILTERS) ? " that passes the filters" : "");
    }
  }
  return NULL;
}

/* Fails if a side has samples of the events, but the filters leave none. */
static void blame_filters(const Request *request, const char *events) {
  for (int side = OLD; side <= NEW && request_has_any(request, SAMPLE_FILTERS); side++) {
    if (query_has_rows(request, text_format("SELECT 1 FROM %sperf_event WHERE samples > 0 AND %s",
                                            profile_prefix(request, side), events)) &&
        !query_has_rows(request, text_format("SELECT 1 FROM %s", filter_samples(request, side, events))))
      fail("no sample of '%s' passes the filters%s", request->paths[side], filter_length_hint(request, side));
  }
}

static void add_note(Comparison *comparison, const char *note) {
  comparison->notes = text_format("%z%s%s", comparison->notes, comparison->notes ? "\n" : "", note);
}

/* Gives the number of samples behind a side of the row. In folded stacks and pprof files one row sums many samples, and
 * the result is UNKNOWN_COUNT if the file does not say how many. */
static sqlite3_int64 sample_count(const Request *request, sqlite3_stmt *row, int side) {
  const char *samples =
      filter_samples(request, side, text_format("event_id = %d", sqlite3_column_int(row, OLD_ID + side)));
  const char *summed =
      query_text(request, QUERY(summed_samples, {"samples", samples}, {"schema", side == OLD ? "'old'" : "'new'"}));
  return summed ? strtoll(summed, NULL, 10) : sqlite3_column_int64(row, OLD_SAMPLES + side);
}

static const char *side_total(sqlite3_stmt *row, int side, bool is_time, sqlite3_int64 samples) {
  double period = sqlite3_column_double(row, OLD_PERIOD + side);
  char *total = is_time ? text_format("%.1f ms", period / 1e6) : text_format("%.0f", period);
  return samples == UNKNOWN_COUNT ? total : text_format("%z in %lld sample%s", total, samples, samples == 1 ? "" : "s");
}

static void note_totals(const Request *request, const Events *events, sqlite3_stmt *row, Comparison *comparison) {
  const char *label = (const char *)sqlite3_column_text(row, LABEL);
  bool is_asleep = request->values[OPTION_OFF_CPU], is_best = text_equals(label, events->first);
  bool is_time =
      is_asleep ||
      query_has_rows(request, text_format("SELECT 1 FROM old.perf_event WHERE event = %Q AND unit = 'ns'", label));
  const sqlite3_int64 counts[] = {sample_count(request, row, OLD), sample_count(request, row, NEW)};
  comparison->lacks_noise |= counts[OLD] == UNKNOWN_COUNT || counts[NEW] == UNKNOWN_COUNT;
  add_note(comparison,
           text_format("%s: old %s, new %s", is_asleep ? "time asleep" : label,
                       side_total(row, OLD, is_time, counts[OLD]), side_total(row, NEW, is_time, counts[NEW])));
  /* Sleeps are measured, not sampled, so a few are enough. */
  for (int side = OLD; side <= NEW && !is_asleep; side++) {
    if (counts[side] == UNKNOWN_COUNT || counts[side] >= FEWEST_SAMPLES) continue;
    add_note(comparison,
             text_format("'%s' has too few samples of %s to tell what changed", request->paths[side], label));
    comparison->is_unsure |= is_best;
  }
  if (is_best && 2 * sqlite3_column_double(row, NEW_PERIOD) < sqlite3_column_double(row, OLD_PERIOD))
    add_note(comparison, "the new total is less than half the old; check that the program did all its work");
}

/* Adds the row's event to a side's list, if only that side has it. */
static void list_lone_event(const Request *request, sqlite3_stmt *row, char *lists[2]) {
  for (int side = OLD; side <= NEW; side++) {
    if (sqlite3_column_type(row, NEW_ID - side) != SQLITE_NULL ||
        request_has_any(request, OPTION(EVENT) | OPTION(OFF_CPU)))
      continue;
    lists[side] = text_format("%z%s%s", lists[side], lists[side] ? ", " : "", sqlite3_column_text(row, LABEL));
  }
}

static Comparison compare(const Request *request, const Events *events) {
  const char *old = filter_selection(request, OLD, NULL), *new = filter_selection(request, NEW, NULL);
  Comparison comparison = {old ? text_format("perf_diff('old', 'new', %s, %s)", old, new) : "perf_diff('old', 'new')"};
  comparison.condition = text_format("old_event_id NOT NULL AND new_event_id NOT NULL%s%s",
                                     events->condition ? " AND " : "", events->condition);
  sqlite3_stmt *rows =
      query_prepare(request, QUERY(diff_events, {"diff", comparison.table}, {"is_chosen", events_condition(events)}));
  const char *main_problem = NULL;
  char *lone_events[2] = {0};
  int problems = 0;
  while (query_step(request, rows)) {
    if (sqlite3_column_type(rows, OLD_ID) == SQLITE_NULL || !sqlite3_column_int(rows, IS_CHOSEN)) {
      list_lone_event(request, rows, lone_events);
      continue;
    }
    const char *label = text_format("%s", sqlite3_column_text(rows, LABEL));
    const char *problem = why_incomparable(request, rows, label);
    if (problem) {
      /* --fail-above must not pass because of other events, if the main or the named event could not be compared. */
      if (request->values[OPTION_FAIL_ABOVE] && (request->values[OPTION_EVENT] || text_equals(label, events->first))) {
        blame_filters(request, text_format("event = %Q", label));
        fail("%s; record both alike, or choose another event with --event", problem);
      }
      if (!problems++ || text_equals(label, events->first)) main_problem = problem;
      continue;
    }
    note_totals(request, events, rows, &comparison);
    if (!comparison.drawn || text_equals(label, events->first)) {
      comparison.drawn = label;
      comparison.drawn_ids[OLD] = sqlite3_column_int(rows, OLD_ID);
      comparison.drawn_ids[NEW] = sqlite3_column_int(rows, NEW_ID);
    }
  }
  sqlite3_finalize(rows);
  if (!comparison.drawn) blame_filters(request, events_condition(events));
  for (int side = OLD; side <= NEW; side++) {
    if (lone_events[side])
      add_note(&comparison, text_format("only '%s' has %s", request->paths[side], lone_events[side]));
  }
  if (problems) warn(problems > 1 ? "%s; in all, %d events are not compared" : "%s", main_problem, problems);
  if (!comparison.drawn) {
    fail("no event has samples in both '%s' and '%s'%s; record both with the same events", request->paths[OLD],
         request->paths[NEW], request_has_any(request, ALL_FILTERS) ? " that pass the filters" : "");
  }
  return comparison;
}

static void show_changes(const Request *request, const Comparison *comparison, const Events *events) {
  bool shows_time = events_show_time(request, events);
  const Blank blanks[] = {{"heading", events_heading(request, "event")},
                          {"diff", comparison->table},
                          {"events", comparison->condition},
                          {"within_limit", row_limit_condition(request)},
                          {"old_dur", shows_time ? " AS old_dur" : ""},
                          {"new_dur", shows_time ? " AS new_dur" : ""},
                          {"delta_dur", shows_time ? " AS delta_dur" : ""},
                          {0}};
  const char *query =
      request->values[OPTION_OFF_CPU] ? cli_report_queries_diff_sleeps_sql : cli_report_queries_diff_sql;
  query_show(request, query_fill(query, blanks), filter_why_empty(request));
}

static void draw_changes(const Request *request, const Comparison *comparison) {
  const char *samples[2];
  for (int side = OLD; side <= NEW; side++)
    samples[side] = filter_samples(request, side, text_format("event_id = %d", comparison->drawn_ids[side]));
  Events drawn = {.first = comparison->drawn, .count_time = request->values[OPTION_OFF_CPU]};
  const char *title = text_format("%s, from %s to %s", drawn.count_time ? "Time asleep" : drawn.first,
                                  request->paths[OLD], request->paths[NEW]);
  output_file_write(request, request->values[OPTION_FLAMEGRAPH],
                    QUERY(diff_flamegraph, {"old_samples", samples[OLD]}, {"new_samples", samples[NEW]},
                          {"old_weight", filter_weight(request, OLD)}, {"new_weight", filter_weight(request, NEW)},
                          {"title", quoted(title)}, {"options", events_flamegraph_options(request, &drawn)}));
}

static int check_growth(const Request *request, const Comparison *comparison, const char *threshold) {
  const char *sql =
      QUERY(diff_growth, {"diff", comparison->table}, {"events", comparison->condition}, {"threshold", threshold});
  if (request->values[OPTION_SQL]) {
    query_print(sql);
    return EXIT_SUCCESS;
  }
  int status = EXIT_SUCCESS;
  sqlite3_stmt *rows = query_prepare(request, sql);
  while (query_step(request, rows)) {
    bool is_beyond_noise = sqlite3_column_int(rows, 0);
    warn(is_beyond_noise ? "%s" : "%s, which may be noise", sqlite3_column_text(rows, 1));
    if (is_beyond_noise) status = EXIT_GREW;
  }
  sqlite3_finalize(rows);
  if (status != EXIT_GREW && comparison->is_unsure)
    fail("cannot tell: each side needs at least %d samples; record a longer run", FEWEST_SAMPLES);
  if (comparison->lacks_noise)
    warn("a file does not say how many samples it sums, so a change cannot be told from noise");
  warn(status == EXIT_GREW       ? "failed: the limit is %s%%"
       : comparison->lacks_noise ? "passed: no function grew by more than %s%%"
                                 : "passed: no function grew by more than %s%% and more than noise",
       threshold);
  return status;
}

int run_diff(Request *request) {
  const char *threshold = request_percentage(request, OPTION_FAIL_ABOVE), *picture = request->values[OPTION_FLAMEGRAPH];
  if (threshold)
    request_refuse(request, OPTION(OFF_CPU), "does not go with --fail-above, since sleeps have no measure of noise");
  if (picture) output_file_check_svg_name(picture);
  bool prints_picture = picture && text_equals(picture, "-");
  if (prints_picture)
    request_refuse(request, OPTION(CSV) | OPTION(JSON) | OPTION(LIMIT),
                   "does not go with --flamegraph -, which prints no rows");
  profiles_open_pair(request, request->operands[OLD], request->operands[NEW]);
  if (picture) output_file_check(request, picture, false);
  Events events = events_choose(request, threshold ? GATED_EVENTS : MAIN_EVENTS);
  Comparison comparison = compare(request, &events);
  if (!prints_picture) show_changes(request, &comparison, &events);
  for (char *rest = comparison.notes; rest && !request->values[OPTION_SQL];) warn("%s", strsep(&rest, "\n"));
  if (picture) draw_changes(request, &comparison);
  return threshold ? check_growth(request, &comparison, threshold) : EXIT_SUCCESS;
}
