/* Tables about the recording as a whole: its events, machine, time span and health. */
#include "vtab/profile/health.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static const Attr *event_attr(const At *at) { return ((const Event *)at_item(at))->attr; }

static Cell get_type(const At *at) { return cell_integer(event_attr(at)->type); }
static Cell get_config(const At *at) { return cell_integer((int64_t)event_attr(at)->config); }
static Cell get_cmdline(const At *at) { return cell_text(at->profile->recording.machine.cmdline); }

static Cell get_is_leader(const At *at) {
  const Event *event = at_item(at);
  return event->group == NO_ID ? cell_null() : cell_integer(event->is_leader);
}

/* The attr holds either a period or a frequency; the column's parameter is 1 for the frequency. */
static Cell get_rate(const At *at) {
  const Attr *attr = event_attr(at);
  return attr->freq == at->column->parameter && attr->sample_period ? cell_weight(attr->sample_period) : cell_null();
}

static int open_events(Rows *rows) { return rows_use_array(rows, &rows->profile->events); }

static const Column event_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"event", "TEXT", FIELD(Event, label)},
    {"name", "TEXT", FIELD(Event, name)},
    {"unit", "TEXT", get_event_unit},
    {"type", "INTEGER", get_type},
    {"config", "INTEGER", get_config},
    {"group_id", "INTEGER", FIELD(Event, group)},
    {"is_leader", "INTEGER", get_is_leader},
    {"cgroup", "TEXT", FIELD(Event, cgroup)},
    {"column_name", "TEXT", FIELD(Event, column_name)},
    {"sample_period", "INTEGER", get_rate, 0},
    {"sample_freq", "INTEGER", get_rate, 1},
    {"samples", "INTEGER", FIELD(Event, samples), .needs = STAGE_SHOWN},
    {"total_period", "INTEGER", FIELD(Event, total_period), .needs = STAGE_SHOWN},
    {0},
};
const Table event_table = {"perf_event", event_columns, STAGE_EVENTS, 4, open_events};

static const Column session_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"perf_session_id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"cmdline", "TEXT", get_cmdline},
    {0},
};
const Table session_table = {"perf_session", session_columns, STAGE_EVENTS, 4, open_events};

typedef struct {
  const char *name, *text;
  int64_t number;
} Fact;

static const char *clock_name(const Attr *attr) {
  static const char *const names[] = {
      [0] = "realtime", [1] = "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai"};
  if (!attr->use_clockid) return "perf";
  return (uint32_t)attr->clockid < COUNT_OF(names) ? names[attr->clockid] : NULL;
}

static int open_metadata(Rows *rows) {
  Profile *profile = rows->profile;
  const Machine *machine = &profile->recording.machine;
  const char *path;
  TRY(strings_format(&profile->strings, &path, "%s", profile->input.path));
  const Fact facts[] = {
      {"path", path},
      {"hostname", machine->hostname},
      {"system_release", machine->release},
      {"arch", machine->arch},
      {"cpu_model", machine->cpu_model},
      {"cpu_id", machine->cpu_id},
      {"cpu_count", .number = machine->cpus_online},
      {"memory_kb", .number = (int64_t)machine->memory_kb},
      {"perf_version", machine->perf_version},
      {"cmdline", machine->cmdline},
      {"inlines", .number = profile->options.inlines},
      {"clock", clock_name(profile->events.items[0].attr)},
  };
  ARRAY(Fact) known = {0};
  TRY(array_reserve(&known, COUNT_OF(facts)));
  for (size_t i = 0; i < COUNT_OF(facts); i++) {
    Fact fact = {facts[i].name, facts[i].text, facts[i].text ? NO_VALUE : facts[i].number};
    if (fact.number) known.items[known.count++] = fact;
  }
  return rows_take_array(rows, &known);
}

static Cell get_key_type(const At *at) {
  (void)at;
  return cell_text("single");
}

static const Column metadata_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"name", "TEXT", FIELD(Fact, name)},
    {"key_type", "TEXT", get_key_type},
    {"int_value", "INTEGER", FIELD(Fact, number)},
    {"str_value", "TEXT", FIELD(Fact, text)},
    {0},
};
const Table metadata_table = {"metadata", metadata_columns, STAGE_EVENTS, 10, open_metadata};

typedef struct {
  int64_t start, end;
} Bounds;

static int open_bounds(Rows *rows) {
  Bounds bounds = {rows->profile->schedule.start, rows->profile->schedule.end};
  bounds.end += bounds.start == bounds.end && bounds.end && bounds.end < INT64_MAX;
  ARRAY(Bounds) one = {0};
  TRY(array_push(&one, bounds));
  return rows_take_array(rows, &one);
}

static const Column bounds_columns[] = {
    {"start_ts", "INTEGER", FIELD(Bounds, start)},
    {"end_ts", "INTEGER", FIELD(Bounds, end)},
    {0},
};
const Table bounds_table = {"trace_bounds", bounds_columns, STAGE_SCHEDULE, 1, open_bounds};

static int open_health(Rows *rows) {
  Findings findings = {0};
  int rc = health_check(rows->profile, &findings, rows->job);
  (void)rows_take_array(rows, &findings);
  return rc;
}

static const Column health_columns[] = {
    {"topic", "TEXT", FIELD(Finding, topic)},        {"subject", "TEXT", FIELD(Finding, subject)},
    {"samples", "INTEGER", FIELD(Finding, samples)}, {"pct", "REAL", FIELD(Finding, pct)},
    {"advice", "TEXT", FIELD(Finding, advice)},      {0},
};
const Table health_table = {"perf_health", health_columns, STAGE_SYMBOLS, 10, open_health, .is_volatile = true};
