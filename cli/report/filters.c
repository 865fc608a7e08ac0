#include "cli/report/filters.h"

#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/names.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"
#include "cli/report/time_range.h"

DECLARE_QUERY(sleeps);

/* Either condition may be NULL. */
static const char *both(const char *first, const char *second) {
  if (first && second) return text_format("%s\n      AND %s", first, second);
  return first ? first : second;
}

static const char *thread_condition(const Request *request, Option option, const char *column) {
  if (!request->values[option]) return NULL;
  char *list = NULL;
  for (char **item = list_items(request->values[option]); *item; item++) {
    if (option == OPTION_PID && (!**item || (*item)[strspn(*item, "0123456789")]))
      fail("--pid needs numbers, not '%s'; for a name, use --comm", *item);
    const char *value = option == OPTION_PID ? *item : quoted(*item);
    require_thread(request, column, value, *item);
    list = text_format("%z%s%s", list, list ? ", " : "", value);
  }
  return text_format("%s IN (%s)", column, list);
}

const char *filter_threads(const Request *request) {
  return both(thread_condition(request, OPTION_COMM, "comm"), thread_condition(request, OPTION_PID, "pid"));
}

static const char *time_value(const Request *request, int profile, int64_t time) {
  if (time == OPEN_END) return NULL;
  return text_format("(SELECT start_ts FROM %strace_bounds) + %lld", profile_prefix(request, profile), (long long)time);
}

const char *filter_from(const Request *request, int profile) {
  return time_value(request, profile, time_range_parse(request->values[OPTION_TIME]).from);
}

const char *filter_to(const Request *request, int profile) {
  return time_value(request, profile, time_range_parse(request->values[OPTION_TIME]).to);
}

const char *filter_clipped_start(const Request *request, int profile) {
  const char *from = filter_from(request, profile);
  return from ? text_format("max(ts, %s)", from) : "ts";
}

const char *filter_clipped_end(const Request *request, int profile) {
  const char *to = filter_to(request, profile);
  return to ? text_format("min(ts_end, %s)", to) : "ts_end";
}

bool filter_uses_sleeps(const Request *request, int profile) {
  return request->values[OPTION_OFF_CPU] &&
         !query_has_rows(request, text_format("SELECT 1 FROM %sperf_event WHERE event = 'offcpu-time'",
                                              profile_prefix(request, profile)));
}

const char *filter_conditions(const Request *request, int profile) {
  const char *conditions = filter_threads(request), *from = filter_from(request, profile),
             *to = filter_to(request, profile);
  /* Sleeps are clipped to --time instead of filtered by it, since a sleep that began earlier may reach into the
   * range. */
  if (!filter_uses_sleeps(request, profile)) {
    request_refuse(request, request->values[OPTION_OFF_CPU] ? OPTION(TIME) : 0,
                   "does not apply to the event offcpu-time, whose sums have no time; use perfsql record --off-cpu");
    if (from) conditions = both(conditions, text_format("ts >= %s", from));
    if (to) conditions = both(conditions, text_format("ts < %s", to));
  }
  if (request->values[OPTION_UNDER]) {
    conditions =
        both(conditions,
             text_format("callsite_id IN (SELECT callsite_id FROM %sperf_frame WHERE function IN (%s))",
                         profile_prefix(request, profile), function_names(request, request->values[OPTION_UNDER])));
  }
  if (request->values[OPTION_WHERE]) conditions = both(conditions, text_format("(%s)", request->values[OPTION_WHERE]));
  return conditions;
}

const char *filter_samples(const Request *request, int profile, const char *events) {
  const char *prefix = profile_prefix(request, profile), *samples = text_format("%sperf_script", prefix);
  if (filter_uses_sleeps(request, profile)) {
    samples = QUERY(sleeps, {"schema", prefix}, {"sleep_start", filter_clipped_start(request, profile)},
                    {"sleep_end", filter_clipped_end(request, profile)});
  }
  const char *conditions = both(events, filter_conditions(request, profile));
  return conditions ? text_format("%s\n    WHERE %s", samples, conditions) : samples;
}

const char *filter_weight(const Request *request, int profile) {
  return filter_uses_sleeps(request, profile) ? "asleep" : "period";
}

const char *filter_selection(const Request *request, int profile, const char *events) {
  if (!events && !request_has_any(request, SAMPLE_FILTERS | OPTION(OFF_CPU))) return NULL;
  return text_format("(\n    SELECT perf_selection(sample_id%s) FROM %s)",
                     filter_uses_sleeps(request, profile) ? ", asleep" : "", filter_samples(request, profile, events));
}

const char *filter_length_hint(const Request *request, int profile) {
  if (!request->values[OPTION_TIME]) return "";
  return query_text(request, text_format("SELECT format('; the recording lasts %%.3fs', (end_ts - start_ts) / 1e9) "
                                         "FROM %strace_bounds",
                                         profile_prefix(request, profile)));
}

const char *filter_why_empty(const Request *request) {
  if (request_has_any(request, ALL_FILTERS))
    return text_format("no sample passes the filters%s", filter_length_hint(request, 0));
  return "the profile has no samples; record a longer run, or see perfsql stat and perfsql health";
}
