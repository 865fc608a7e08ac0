#include "cli/report/events.h"

#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/filters.h"
#include "cli/report/names.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"

DECLARE_QUERY(events);
DECLARE_QUERY(sleep_event);

/* These are the columns of events.sql. */
enum { LABEL, COUNTS_TIME, HAS_SAMPLES, IS_AUXILIARY, IS_NAMED };

/* Gives the labels of the events that have this name, as an SQL list, or NULL. An exact label wins. Otherwise any of an
 * event's names matches, in any case. */
static char *find_event(const Request *request, const char *name) {
  const char *prefix = profile_prefix(request, 0);
  const char *matches[] = {"%Q = event", "%Q COLLATE NOCASE IN (event, name, column_name)"};
  for (size_t i = 0; i < COUNT_OF(matches); i++) {
    char *labels = query_text(request, text_format("SELECT group_concat(quote(event), ', ') FROM %sperf_event WHERE %z",
                                                   prefix, text_format(matches[i], name)));
    if (labels) return labels;
  }
  return NULL;
}

/* Gives the labels that --event names, as an SQL list. The whole value is tried before it is split, since a name such
 * as cpu/event=1,umask=2/ has commas of its own. */
static char *named_events(const Request *request, const char *names) {
  char *list = find_event(request, names);
  if (list) return list;
  for (char **name = list_items(names); *name; name++) {
    char *labels = find_event(request, *name);
    if (!labels) {
      fail_unknown_name(request, "event", *name,
                        text_format("SELECT event FROM %sperf_event", profile_prefix(request, 0)));
    }
    list = text_format("%z%s%s", list, list ? ", " : "", labels);
  }
  return list;
}

static Events off_cpu_events(const Request *request) {
  request_refuse(request, OPTION(EVENT), "does not go with --off-cpu, which chooses the event that has the sleeps");
  Events events = {"event = 'offcpu-time'", "offcpu-time", true};
  for (int i = request->profiles - 1; i >= 0; i--) {
    if (!filter_uses_sleeps(request, i)) continue;
    events.first = query_text(request, QUERY(sleep_event, {"schema", profile_prefix(request, i)}));
    if (!events.first) {
      fail("'%s' has no sleeps with stacks; record them with perfsql record --off-cpu -- PROGRAM", request->paths[i]);
    }
    events.condition = text_format("event = %Q", events.first);
  }
  return events;
}

/* Tells whether an event is chosen beside the first one, when the user names none. */
static bool joins_first(EventChoice choice, bool has_samples, bool is_auxiliary, bool first_is_auxiliary) {
  if (choice == MAIN_EVENTS) return has_samples && is_auxiliary == first_is_auxiliary;
  if (choice == GATED_EVENTS) return !is_auxiliary || first_is_auxiliary;
  return choice == EVERY_EVENT;
}

Events events_choose(Request *request, EventChoice choice) {
  if (request->values[OPTION_OFF_CPU]) return off_cpu_events(request);
  const char *names = request->values[OPTION_EVENT], *is_named = "1";
  if (names && !text_equals(names, "all")) is_named = text_format("event IN (%s)", named_events(request, names));
  sqlite3_stmt *rows =
      query_prepare(request, QUERY(events, {"schema", profile_prefix(request, 0)}, {"is_named", is_named},
                                   {"is_table", request->format == DISPLAY_TABLE ? "1" : "0"}));
  Events events = {.count_time = true};
  char *chosen = NULL, *passed_over = NULL;
  int count = 0, passed_over_count = 0;
  bool is_all = true, first_is_auxiliary = false;
  while (query_step(request, rows)) {
    const char *label = (const char *)sqlite3_column_text(rows, LABEL);
    bool has_samples = sqlite3_column_int(rows, HAS_SAMPLES), is_auxiliary = sqlite3_column_int(rows, IS_AUXILIARY);
    if (sqlite3_column_int(rows, COUNTS_TIME)) words_add(&request->clocks, text_format("%s", label));
    bool is_chosen = names ? sqlite3_column_int(rows, IS_NAMED)
                           : !count || joins_first(choice, has_samples, is_auxiliary, first_is_auxiliary);
    if (!is_chosen) {
      is_all = false;
      if (has_samples && !names && !passed_over_count++) passed_over = text_format("%s", label);
      continue;
    }
    if (!count++) {
      events.first = text_format("%s", label);
      first_is_auxiliary = is_auxiliary;
    }
    if (has_samples && !sqlite3_column_int(rows, COUNTS_TIME)) events.count_time = false;
    chosen = text_format("%z%s%Q", chosen, chosen ? ", " : "", label);
  }
  sqlite3_finalize(rows);
  if (!count) fail("'%s' has no events", request->paths[0]);
  if (choice == ONE_EVENT && count > 1)
    fail("events are never added together, so give --event one of these: %s", chosen);
  if (passed_over) {
    const char *others = passed_over_count > 1 ? text_format("%d other events", passed_over_count) : passed_over;
    /* A table names its events in its headings, so the hint would only be noise after each subcommand. */
    if (choice == ONE_EVENT) {
      request->closing_note = text_format("used the event %s; --event can choose %s%s", events.first,
                                          passed_over_count > 1 ? "among " : "", others);
    } else if (text_equals(request->subcommand->name, "report")) {
      request->closing_note = text_format("--event all also shows %s", others);
    }
  }
  if (!is_all || choice == ONE_EVENT)
    events.condition = text_format(count > 1 ? "event IN (%s)" : "event = %s", chosen);
  return events;
}

const char *events_condition(const Events *events) { return events->condition ? events->condition : "event NOT NULL"; }

const char *events_heading(const Request *request, const char *column) {
  if (request->values[OPTION_OFF_CPU] && request->format == DISPLAY_TABLE) return "'time asleep' AS event";
  return text_equals(column, "event") ? column : text_format("%s AS event", column);
}

bool events_show_time(const Request *request, const Events *events) {
  return events->count_time && request->format == DISPLAY_TABLE;
}

bool events_show_samples(const Request *request, const Events *events) {
  return request->format != DISPLAY_TABLE ||
         !query_text(request, text_format("SELECT perf_sample_field(id, 'sample_count') FROM perf_sample WHERE "
                                          "event_id = (SELECT id FROM perf_event WHERE event = %Q) LIMIT 1",
                                          events->first));
}

const char *events_flamegraph_options(const Request *request, const Events *events) {
  char *unit = query_text(request, text_format("SELECT iif(unit = 'count', column_name, unit) FROM %sperf_event "
                                               "WHERE event = %Q",
                                               profile_prefix(request, 0), events->first));
  if (unit) unit[strcspn(unit, "&%")] = '\0';
  if (!unit || !*unit) unit = "samples";
  return quoted(
      text_format("unit=%s%s", events->count_time ? "ns" : unit, request->values[OPTION_REVERSE] ? "&reverse=1" : ""));
}
