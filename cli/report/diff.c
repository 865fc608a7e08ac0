/* perfsql diff: the functions that changed most, a flame graph of the change, and a gate for CI. */
#include <stdlib.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/events.h"
#include "cli/report/filters.h"
#include "cli/report/output_file.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"
#include "cli/report/runners.h"

DECLARE_QUERY(diff);
DECLARE_QUERY(diff_events);
DECLARE_QUERY(diff_flamegraph);
DECLARE_QUERY(diff_growth);
DECLARE_QUERY(diff_sleeps);

#define EXIT_GREW 1

enum { OLD, NEW };
enum { LABEL, OLD_ID, NEW_ID, OLD_SAMPLES, NEW_SAMPLES };

typedef struct {
  const char *table;     /* perf_diff with its arguments */
  const char *condition; /* It keeps the chosen events that both sides have. */
  const char *drawn;     /* the event of a flame graph, which is the best of them */
  int drawn_ids[2];
} Comparison;

/* Gives NULL if both sides have samples of the row's event. */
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

static Comparison compare(const Request *request, const Events *events) {
  const char *old = filter_selection(request, OLD, NULL), *new = filter_selection(request, NEW, NULL);
  Comparison comparison = {old ? text_format("perf_diff('old', 'new', %s, %s)", old, new) : "perf_diff('old', 'new')"};
  comparison.condition = text_format("old_event_id NOT NULL AND new_event_id NOT NULL%s%s",
                                     events->condition ? " AND " : "", events->condition);
  sqlite3_stmt *rows =
      query_prepare(request, QUERY(diff_events, {"diff", comparison.table}, {"events", events->condition}));
  const char *main_problem = NULL;
  int problems = 0;
  while (query_step(request, rows)) {
    const char *label = text_format("%s", sqlite3_column_text(rows, LABEL));
    const char *problem = why_incomparable(request, rows, label);
    if (problem) {
      /* A gate must not pass on the strength of some lesser event. */
      if (request->values[OPTION_FAIL_ABOVE] && (request->values[OPTION_EVENT] || text_equals(label, events->first)))
        fail("%s; record both alike, or choose another event with --event", problem);
      if (!problems++ || text_equals(label, events->first)) main_problem = problem;
    } else if (!comparison.drawn || text_equals(label, events->first)) {
      comparison.drawn = label;
      comparison.drawn_ids[OLD] = sqlite3_column_int(rows, OLD_ID);
      comparison.drawn_ids[NEW] = sqlite3_column_int(rows, NEW_ID);
    }
  }
  sqlite3_finalize(rows);
  if (problems) warn(problems > 1 ? "%s; in all, %d events are not compared" : "%s", main_problem, problems);
  if (!comparison.drawn) {
    fail("no event has samples in both '%s' and '%s'%s; record both with the same events", request->paths[OLD],
         request->paths[NEW], request_has_any(request, ALL_FILTERS) ? " that pass the filters" : "");
  }
  return comparison;
}

static void show_changes(const Request *request, const Comparison *comparison, const Events *events) {
  bool shows_time = events_show_time(request, events);
  const Blank blanks[] = {{"diff", comparison->table},
                          {"events", comparison->condition},
                          {"limit", request_limit(request)},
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
  warn(status == EXIT_GREW ? "failed: the limit is %s%%"
                           : "passed: no function grew by more than %s%% and more than noise",
       threshold);
  return status;
}

int run_diff(Request *request) {
  const char *threshold = request_percentage(request, OPTION_FAIL_ABOVE), *picture = request->values[OPTION_FLAMEGRAPH];
  if (threshold)
    request_refuse(request, OPTION(OFF_CPU), "does not go with --fail-above, since sleeps have no measure of noise");
  bool prints_picture = picture && text_equals(picture, "-");
  if (prints_picture)
    request_refuse(request, OPTION(CSV) | OPTION(JSON) | OPTION(LIMIT),
                   "does not go with --flamegraph -, which prints no rows");
  profiles_open_pair(request, request->operands[OLD], request->operands[NEW]);
  if (picture) output_file_check(request, picture, false);
  Events events = events_choose(request, threshold ? EVERY_EVENT : MAIN_EVENTS);
  Comparison comparison = compare(request, &events);
  if (!prints_picture) show_changes(request, &comparison, &events);
  if (picture) draw_changes(request, &comparison);
  return threshold ? check_growth(request, &comparison, threshold) : EXIT_SUCCESS;
}
