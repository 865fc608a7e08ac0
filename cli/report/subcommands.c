#include "cli/report/subcommands.h"

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/help/help.h"
#include "cli/report/filters.h"
#include "cli/report/profiles.h"
#include "cli/report/runners.h"
#include "cli/report/time_range.h"

#define FORMATS (OPTION(CSV) | OPTION(JSON))
#define ROWS (OPTION(INPUT) | FORMATS)
#define RANKING (ROWS | OPTION(LIMIT))
#define TREE (ROWS | ALL_FILTERS | OPTION(MIN_PCT) | OPTION(DEPTH))
#define LISTING (ROWS | ALL_FILTERS | OPTION(ALL))
#define EXPORT (OPTION(INPUT) | OPTION(OUTPUT) | ALL_FILTERS)

static const Subcommand subcommands[] = {
    {"report", run_report, RANKING | ALL_FILTERS | OPTION(BY) | OPTION(CHILDREN)},
    {"callers", run_callers, TREE, 0, 1},
    {"callees", run_callees, TREE, 0, 1},
    {"annotate", run_annotate, LISTING, 1, 1, "a function's name"},
    {"source", run_source, LISTING, 1, 1, "a function's name"},
    {"threads", run_threads, RANKING | ALL_FILTERS},
    {"syscalls", run_syscalls, RANKING | SAMPLE_FILTERS},
    {"memory", run_memory, RANKING | SAMPLE_FILTERS | OPTION(EVENT) | OPTION(CACHE_LINES)},
    {"stat", run_stat, ROWS | OPTION(EVENT)},
    {"health", run_health, ROWS},
    {"flamegraph", run_flamegraph, EXPORT | OPTION(REVERSE) | OPTION(TITLE)},
    {"diff", run_diff, FORMATS | OPTION(LIMIT) | ALL_FILTERS | OPTION(FAIL_ABOVE) | OPTION(FLAMEGRAPH), 2, 2,
     "two profiles, the old one and the new"},
    {"export", run_export, EXPORT | OPTION(FORMAT)},
    {"save", run_save, OPTION(INPUT) | OPTION(OUTPUT), 0, 1},
    {"describe", run_describe, ROWS, 0, 1},
};

static const Subcommand *find_subcommand(const char *name) {
  for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
    if (text_equals(name, subcommands[i].name)) return &subcommands[i];
  }
  return NULL;
}

bool subcommand_exists(const char *name) { return find_subcommand(name) != NULL; }

const char *subcommand_name(size_t index) { return index < COUNT_OF(subcommands) ? subcommands[index].name : NULL; }

int subcommand_run(const char *name, int argc, char **argv) {
  Request request;
  request_parse(&request, find_subcommand(name), argc, argv);
  if (request.values[OPTION_HELP]) return help_run(1, (char *[]){text_format("%s", name), NULL});
  /* A mistyped value is reported before a long load. */
  time_range_parse(request.values[OPTION_TIME]);
  request_count(&request, OPTION_LIMIT);

  int status = request.subcommand->run(&request);
  display_flush();
  if (request.values[OPTION_SQL]) {
    if (profiles_include_saved(&request)) warn("to run this on a saved file, give perfsql the option --readonly=1");
    return status;
  }
  if (request.closing_note) warn("%s", request.closing_note);
  if (request.subcommand->run != run_health && request.subcommand->run != run_describe)
    profiles_print_warnings(&request);
  return status;
}
