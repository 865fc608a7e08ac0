/* The subcommands that sum up a profile by something other than code: threads, syscalls, memory, stat and health. */
#include <stdlib.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/events.h"
#include "cli/report/filters.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"
#include "cli/report/row_limit.h"
#include "cli/report/runners.h"

DECLARE_QUERY(cache_lines);
DECLARE_QUERY(event_totals);
DECLARE_QUERY(health);
DECLARE_QUERY(memory);
DECLARE_QUERY(stat);
DECLARE_QUERY(states_in_range);
DECLARE_QUERY(syscalls);
DECLARE_QUERY(thread_states);
DECLARE_QUERY(threads);

static const char *state_times(const Request *request) {
  if (!request->values[OPTION_TIME]) return "perf_thread_report";
  return QUERY(states_in_range, {"start", filter_clipped_start(request, 0)}, {"end", filter_clipped_end(request, 0)});
}

int run_threads(Request *request) {
  profiles_open(request);
  Events events = events_choose(request, MAIN_EVENTS);
  const char *report = table_call("perf_report_by", "'pid,tid,utid'", filter_selection(request, 0, NULL));
  bool has_states =
      !request->values[OPTION_OFF_CPU] && query_can_give_rows(request, "SELECT 1 FROM perf_thread_report");
  if (has_states && request_has_any(request, OPTION(UNDER) | OPTION(WHERE))) {
    has_states = false;
    warn("the times in each state are left out, since --under and --where choose only samples");
  }
  const char *sql = has_states ? QUERY(thread_states, {"states", state_times(request)}, {"report", report},
                                       {"events", events.condition}, {"threads", filter_threads(request)},
                                       {"within_limit", row_limit_condition(request)})
                               : QUERY(threads, {"heading", events_heading(request, "event")}, {"report", report},
                                       {"events", events.condition}, {"within_limit", row_limit_condition(request)},
                                       {"samples", events_show_samples(request, &events) ? "self_samples" : "NULL"},
                                       {"period", events_show_time(request, &events) ? "dur" : "period"});
  query_show(request, sql, filter_why_empty(request));
  return EXIT_SUCCESS;
}

int run_syscalls(Request *request) {
  profiles_open(request);
  if (!query_has_rows(request, "SELECT 1 FROM perf_syscall"))
    fail("'%s' has no system calls; record them with perfsql record --syscalls -- PROGRAM", request->paths[0]);
  query_show(
      request,
      QUERY(syscalls, {"conditions", filter_conditions(request, 0)}, {"within_limit", row_limit_condition(request)}),
      filter_why_empty(request));
  return EXIT_SUCCESS;
}

int run_memory(Request *request) {
  profiles_open(request);
  if (!query_has_rows(request, "SELECT 1 FROM perf_memory")) {
    fail(
        "'%s' has no data addresses; record them with perf mem record, or on any machine with "
        "perf record -e page-faults -c 1 -d -- PROGRAM",
        request->paths[0]);
  }
  Events events = events_choose(request, EVERY_EVENT);
  if (request->values[OPTION_CACHE_LINES]) {
    const char *table = table_call("perf_cache_line", filter_selection(request, 0, events.condition), NULL);
    query_show(request, QUERY(cache_lines, {"cache_lines", table}, {"within_limit", row_limit_condition(request)}),
               "no chosen sample is a load or a store; record those with perf c2c record");
  } else {
    query_show(request,
               QUERY(memory, {"events", events_condition(&events)}, {"conditions", filter_conditions(request, 0)},
                     {"within_limit", row_limit_condition(request)}),
               filter_why_empty(request));
  }
  return EXIT_SUCCESS;
}

int run_stat(Request *request) {
  profiles_open(request);
  const char *events = events_choose(request, EVERY_EVENT).condition;
  bool has_counts = query_has_rows(request, "SELECT 1 FROM perf_stat");
  query_show(request, has_counts ? QUERY(stat, {"events", events}) : QUERY(event_totals, {"events", events}),
             "that event has no counts; record them with perf stat record -e EVENT -- PROGRAM");
  return EXIT_SUCCESS;
}

int run_health(Request *request) {
  profiles_open(request);
  query_show(request, QUERY(health, {0}), "found no reason to distrust this profile");
  return EXIT_SUCCESS;
}
