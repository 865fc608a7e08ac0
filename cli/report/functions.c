/* The subcommands that show where the cost is in the code: report, callers, callees, annotate and source. */
#include <stdlib.h>
#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/events.h"
#include "cli/report/filters.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"
#include "cli/report/row_limit.h"
#include "cli/report/runners.h"

DECLARE_QUERY(listing);
DECLARE_QUERY(listing_facts);
DECLARE_QUERY(listing_hot);
DECLARE_QUERY(report);
DECLARE_QUERY(tree);
DECLARE_QUERY(whole_tree);

#define LONGEST_WHOLE_LISTING 60

/* Gives the columns that show the keys of --by. The first query reads no samples, and only lets perf_report_by reject
 * an unknown key. */
static char *key_columns(const Request *request, const char *keys, bool *is_by_time) {
  query_has_rows(request, text_format("SELECT 1 FROM perf_report_by(%Q, (SELECT perf_selection(NULL)))", keys));
  char *columns = NULL;
  for (char **item = list_items(keys); *item; item++) {
    const char *key = query_text(request, text_format("SELECT lower(replace(%Q, ' ', ''))", *item));
    if (text_equals(key, "event")) continue;
    if (text_equals(key, "ts") || text_starts_with(key, "ts/")) {
      key = "ts - (SELECT start_ts FROM trace_bounds) AS time_ns";
      *is_by_time = true;
    } else if (text_equals(key, "line") && !strcasestr(keys, "source_file")) {
      key = "source_file, line";
    } else if (text_equals(key, "symbol") && !strcasestr(keys, "module")) {
      key = "symbol, module";
    }
    columns = text_format("%z, %s", columns, key);
  }
  return columns ? columns : "";
}

static const char *report_figures(const Request *request, const Events *events, const char *side) {
  if (request->format != DISPLAY_TABLE)
    return "self_pct, total_pct, self_samples, total_samples, self_period, total_period";
  /* All of a sleep's self time is in the scheduler. */
  if (filter_uses_sleeps(request, 0)) return "total_pct, total_samples AS samples, total_period AS dur";
  return text_format("%s, %s AS samples, %s_period AS %s",
                     text_equals(side, "self") ? "self_pct, total_pct" : "total_pct, self_pct",
                     events_show_samples(request, events) ? text_format("%s_samples", side) : "NULL", side,
                     events_show_time(request, events) ? "dur" : "period");
}

int run_report(Request *request) {
  profiles_open(request);
  const char *keys = request->values[OPTION_BY];
  bool is_by_time = false, is_off_cpu = request->values[OPTION_OFF_CPU];
  const char *columns = keys ? key_columns(request, keys, &is_by_time) : ", function, module";
  Events events = events_choose(request, MAIN_EVENTS);
  const char *selection = filter_selection(request, 0, NULL);
  /* Every sleep ends in the same few functions of the kernel, so only totals outside it tell sleeps apart. */
  const char *side = request->values[OPTION_CHILDREN] || is_off_cpu ? "total" : "self";
  bool hides_kernel = is_off_cpu && !keys;
  if (hides_kernel) request->closing_note = "--by function shows the kernel's functions too";
  query_show(
      request,
      QUERY(report, {"heading", events_heading(request, "event")}, {"figures", report_figures(request, &events, side)},
            {"columns", columns}, {"side", side},
            {"report", table_call(keys ? "perf_report_by" : "perf_report", keys ? quoted(keys) : NULL, selection)},
            {"events", events.condition}, {"user_frames", hides_kernel ? "module <> '[kernel.kallsyms]'" : NULL},
            {"within_limit", row_limit_condition(request)}, {"order", is_by_time ? "ts, place" : "place"}),
      hides_kernel ? "no sleep outside the kernel passes the filters" : filter_why_empty(request));
  return EXIT_SUCCESS;
}

static const char *why_function_is_absent(const Request *request, const char *function) {
  if (!function) return filter_why_empty(request);
  return text_format("no sample %s has '%s' on its stack",
                     request_has_any(request, ALL_FILTERS) ? "that passes the filters" : "of the events shown",
                     function);
}

static int show_tree(Request *request, const char *table) {
  const char *min_pct = request_percentage(request, OPTION_MIN_PCT), *depth = request_count(request, OPTION_DEPTH);
  if (!min_pct) min_pct = request->format == DISPLAY_TABLE ? "1" : "0";
  profiles_open(request);
  Events events = events_choose(request, MAIN_EVENTS);
  const char *function = request->operands[0], *selection = filter_selection(request, 0, NULL);
  const Blank blanks[] = {{"heading", events_heading(request, "event")},
                          {"tree", table_call(table, function || selection ? quoted(function) : NULL, selection)},
                          {"count", events_show_samples(request, &events) ? "" : "NULL AS "},
                          {"as_dur", events_show_time(request, &events) ? " AS dur" : ""},
                          {"events", events.condition},
                          {"min_pct", min_pct},
                          {"depth", depth},
                          {0}};
  query_show(request, query_fill(function ? cli_report_queries_tree_sql : cli_report_queries_whole_tree_sql, blanks),
             why_function_is_absent(request, function));
  if (!request->values[OPTION_SQL] && !query_has_rows(request, "SELECT 1 FROM stack_profile_callsite WHERE depth > 0"))
    warn("the profile has no stacks; record them with perfsql record -- PROGRAM, or perf record -g");
  return EXIT_SUCCESS;
}

int run_callers(Request *request) { return show_tree(request, "perf_callers"); }
int run_callees(Request *request) { return show_tree(request, "perf_callees"); }

typedef struct {
  const char *table;
  const char *exact_columns; /* for CSV and JSON */
  const char *place, *code;  /* a table's columns; `code` shows "..." for rows that are left out */
  const char *without_code;
  const char *skid; /* the note that a cost may be shown too late in the code */
} Listing;

static int show_listing(Request *request, const Listing *listing) {
  profiles_open(request);
  Events events = events_choose(request, MAIN_EVENTS);
  const char *function = request->operands[0];
  const char *table = table_call(listing->table, quoted(function), filter_selection(request, 0, NULL));

  sqlite3_stmt *facts = query_prepare(
      request, QUERY(listing_facts, {"listing", table}, {"code", listing->code}, {"events", events.condition}));
  query_step(request, facts);
  sqlite3_int64 rows = sqlite3_column_int64(facts, 0);
  bool has_overloads = sqlite3_column_int(facts, 1), has_code = sqlite3_column_int(facts, 2);
  sqlite3_finalize(facts);

  bool is_for_people = request->format == DISPLAY_TABLE;
  bool is_cut = is_for_people && rows > LONGEST_WHOLE_LISTING && !request->values[OPTION_ALL];
  const char *code =
      is_cut ? text_format("iif(is_shown, %s, '...') AS %s", listing->code, listing->code) : listing->code;
  const char *columns =
      is_for_people ? text_format("function, module, %s%s, %s", has_overloads ? "symbol, " : "", listing->place, code)
                    : listing->exact_columns;
  const Blank blanks[] = {{"heading", events_heading(request, is_cut ? "gap_event" : "event")},
                          {"listing", table},
                          {"columns", columns},
                          {"events", events.condition},
                          {0}};
  query_show(request, query_fill(is_cut ? cli_report_queries_listing_hot_sql : cli_report_queries_listing_sql, blanks),
             why_function_is_absent(request, function));
  if (request->values[OPTION_SQL]) return EXIT_SUCCESS;
  if (is_cut) warn("these are the hottest parts; --all shows all %lld rows", rows);
  if (rows && !has_code) warn("%s", listing->without_code);
  if (rows && is_for_people) {
    warn("percentages are of %s%s",
         request_has_any(request, SAMPLE_FILTERS) ? "all that passes the filters" : "the whole profile",
         has_code && !request->values[OPTION_OFF_CPU] ? listing->skid : "");
  }
  return EXIT_SUCCESS;
}

int run_annotate(Request *request) {
  static const Listing listing = {
      "perf_annotate",
      "self_samples, total_samples, self_period, total_period,\n"
      "       function, module, symbol, address, source_file, line, inlined_function, instruction",
      "address, line",
      "instruction",
      "the instructions need the binary (--symfs=DIR) and a disassembler, which perfsql health names if it is missing",
      "; a cost often belongs to the instruction before (skid)"};
  return show_listing(request, &listing);
}

int run_source(Request *request) {
  static const Listing listing = {
      "perf_source",
      "self_samples, total_samples, self_period, total_period,\n"
      "       function, module, symbol, source_file, line, text",
      "source_file, line",
      "text",
      "the source text needs a program that was compiled with -g, and its files (--source=DIR)",
      "; a cost may belong to the line that ran before (skid)"};
  return show_listing(request, &listing);
}
