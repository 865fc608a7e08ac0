/* The subcommands that write a file: flamegraph, export and save. */
#include <stdlib.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/events.h"
#include "cli/report/filters.h"
#include "cli/report/output_file.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"
#include "cli/report/runners.h"

DECLARE_QUERY(export);
DECLARE_QUERY(flamegraph);
DECLARE_QUERY(folded);
DECLARE_QUERY(save);
DECLARE_QUERY(sleeps_pprof);
DECLARE_QUERY(trace_samples);
DECLARE_QUERY(trace_spans);

/* Like filter_samples, but fails if there are none, since an empty file would only puzzle whoever opens it. */
static const char *some_samples(const Request *request, const char *events) {
  const char *samples = filter_samples(request, 0, events);
  if (!query_has_rows(request, text_format("SELECT 1 FROM %s", samples))) fail("%s", filter_why_empty(request));
  return samples;
}

int run_flamegraph(Request *request) {
  const char *path = request->values[OPTION_OUTPUT] ? request->values[OPTION_OUTPUT] : "flamegraph.svg";
  output_file_check_svg_name(path);
  profiles_open(request);
  output_file_check(request, path, false);
  Events events = events_choose(request, ONE_EVENT);
  const char *title = request->values[OPTION_TITLE];
  if (!title) title = request->values[OPTION_OFF_CPU] ? "Time asleep" : events.first;
  output_file_write(
      request, path,
      QUERY(flamegraph, {"samples", some_samples(request, events.condition)}, {"weight", filter_weight(request, 0)},
            {"title", quoted(title)}, {"options", events_flamegraph_options(request, &events)}));
  return EXIT_SUCCESS;
}

static const char *whole_profile_query(Request *request) {
  Events events = events_choose(request, EVERY_EVENT);
  if (request_has_any(request, ALL_FILTERS)) some_samples(request, events.condition);
  const char *selection = filter_selection(request, 0, events.condition);
  return QUERY(export,
               {"arguments", text_format("%Q%s%s", request->values[OPTION_FORMAT], selection ? ", " : "", selection)});
}

static const char *firefox_query(Request *request) {
  request_refuse(request, OPTION(OFF_CPU), "does not apply to --format firefox, which shows sleeps on its timeline");
  return whole_profile_query(request);
}

static const char *pprof_query(Request *request) {
  if (!filter_uses_sleeps(request, 0)) return whole_profile_query(request);
  /* perf_export would give the weights the unit of the event, which counts switches. */
  return QUERY(sleeps_pprof, {"samples", some_samples(request, events_choose(request, ONE_EVENT).condition)},
               {"weight", filter_weight(request, 0)});
}

static const char *folded_query(Request *request) {
  return QUERY(folded, {"samples", some_samples(request, events_choose(request, ONE_EVENT).condition)},
               {"weight", filter_weight(request, 0)});
}

/* A trace shows thread states and system calls. It shows samples instead if the profile has neither, or if a filter
 * applies only to samples. */
static const char *trace_query(Request *request) {
  request_refuse(request, OPTION(OFF_CPU), "does not apply to --format trace, which shows sleeps on its timeline");
  if (!request_has_any(request, OPTION(EVENT) | OPTION(UNDER) | OPTION(WHERE)) &&
      query_can_give_rows(request, "SELECT 1 FROM perf_thread_report UNION ALL SELECT 1 FROM perf_syscall")) {
    return QUERY(trace_spans, {"threads", filter_threads(request)}, {"from", filter_from(request, 0)},
                 {"to", filter_to(request, 0)});
  }
  if (!query_has_rows(request, "SELECT 1 FROM perf_sample WHERE ts NOT NULL"))
    fail("'%s' has no samples with times, so it makes no trace; try --format pprof", request->paths[0]);
  const char *events = events_choose(request, EVERY_EVENT).condition;
  return QUERY(trace_samples,
               {"samples", some_samples(request, text_format("ts NOT NULL%s%s", events ? " AND " : "", events))});
}

static const struct {
  const char *name;
  const char *(*query)(Request *request);
  bool is_binary;
} formats[] = {{"firefox", firefox_query, false},
               {"pprof", pprof_query, true},
               {"folded", folded_query, false},
               {"trace", trace_query, false}};

int run_export(Request *request) {
  const char *format = request->values[OPTION_FORMAT], *path = request->values[OPTION_OUTPUT];
  for (size_t i = 0; format && i < COUNT_OF(formats); i++) {
    if (!text_equals(format, formats[i].name)) continue;
    if (!path) fail("export needs -o FILE, or -o - for standard output");
    profiles_open(request);
    output_file_check(request, path, formats[i].is_binary);
    output_file_write(request, path, formats[i].query(request));
    return EXIT_SUCCESS;
  }
  fail("export needs --format firefox, pprof, folded or trace%s", format ? text_format(", not '%s'", format) : "");
}

int run_save(Request *request) {
  if (request->operands[0]) request_refuse(request, OPTION(OUTPUT), "names a second file to save; give only one");
  const char *path = request->operands[0] ? request->operands[0] : request->values[OPTION_OUTPUT];
  if (!path) fail("save needs the name of a new file; see perfsql help save");
  const char *sql = QUERY(save, {"path", quoted(path)});
  if (text_equals(path, "-")) fail("a saved profile is a database, which cannot go to standard output; name a file");
  profiles_open(request);
  if (request->values[OPTION_SQL]) {
    query_print(sql);
  } else {
    warn("saved %s samples in %s", query_text(request, sql), path);
  }
  return EXIT_SUCCESS;
}
