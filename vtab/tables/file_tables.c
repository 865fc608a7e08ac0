/* Tables about the profile as a whole: its files, events, machine, time span and health. */
#include "vtab/analysis/files.h"
#include "vtab/analysis/health/health.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static Cell get_is_leader(const At *at) {
  const Event *event = at_item(at);
  return event->group == NO_ID ? cell_null() : cell_integer(event->is_leader);
}

/* An event has either a period or a frequency; the column's parameter is 1 for the frequency. */
static Cell get_rate(const At *at) {
  const Event *event = at_item(at);
  return event->is_frequency == at->column->parameter && event->rate ? cell_weight(event->rate) : cell_null();
}

static Cell get_config(const At *at) {
  const Event *event = at_item(at);
  return event->type == NO_ID ? cell_null() : cell_integer((int64_t)event->config);
}

static Cell get_samples(const At *at) { return cell_integer(profile_at(at)->shown.totals[at->row].samples); }
static Cell get_total_period(const At *at) { return cell_weight(profile_at(at)->shown.totals[at->row].period); }

static int open_events(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->events); }

static const Column event_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"event", "TEXT", FIELD(Event, label)},
    {"name", "TEXT", FIELD(Event, name)},
    {"unit", "TEXT", get_event_unit},
    {"type", "INTEGER", FIELD(Event, type)},
    {"config", "INTEGER", get_config},
    {"group_id", "INTEGER", FIELD(Event, group)},
    {"is_leader", "INTEGER", get_is_leader},
    {"cgroup", "TEXT", FIELD(Event, cgroup)},
    {"column_name", "TEXT", FIELD(Event, column_name)},
    {"sample_period", "INTEGER", get_rate, 0},
    {"sample_freq", "INTEGER", get_rate, 1},
    {"samples", "INTEGER", get_samples, .needs = STAGE_SHOWN},
    {"total_period", "INTEGER", get_total_period, .needs = STAGE_SHOWN},
    {0},
};
const Table event_table = {"perf_event", event_columns, STAGE_EVENTS, 4, open_events};

static const Column session_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"perf_session_id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"cmdline", "TEXT", FIELD(Event, cmdline)},
    {0},
};
const Table session_table = {"perf_session", session_columns, STAGE_EVENTS, 4, open_events};

static int open_metadata(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->facts); }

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
  Bounds bounds = {rows_profile(rows)->scheduling.start, rows_profile(rows)->scheduling.end};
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
const Table bounds_table = {"trace_bounds", bounds_columns, STAGE_SCHEDULING, 1, open_bounds};

static int open_health(Rows *rows) {
  Findings findings = {0};
  const Profile *profile = rows_profile(rows);
  HealthInputs inputs = {&profile->stacks, &profile->shown, &profile->scheduling, &profile->frameless,
                         profile->missing_disassembler};
  int rc = health_check(&inputs, &findings, rows->job);
  (void)rows_take_array(rows, &findings);
  return rc;
}

static const Column health_columns[] = {
    {"topic", "TEXT", FIELD(Finding, topic)},        {"subject", "TEXT", FIELD(Finding, subject)},
    {"samples", "INTEGER", FIELD(Finding, samples)}, {"pct", "REAL", FIELD(Finding, pct)},
    {"advice", "TEXT", FIELD(Finding, advice)},      {0},
};
const Table health_table = {"perf_health", health_columns, STAGE_HEALTH, 10, open_health, .is_volatile = true};

static int open_files(Rows *rows) {
  FileSummaries files = {0};
  int rc = files_summarize(rows_model(rows), &files, rows->job);
  (void)rows_take_array(rows, &files);
  return rc;
}

static const Column file_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"path", "TEXT", FIELD(FileSummary, path)},
    {"hostname", "TEXT", FIELD(FileSummary, hostname), COMMON},
    {"start_ts", "INTEGER", FIELD(FileSummary, start_ts)},
    {"end_ts", "INTEGER", FIELD(FileSummary, end_ts)},
    {"samples", "INTEGER", FIELD(FileSummary, samples)},
    {0},
};
const Table file_table = {"perf_file", file_columns, STAGE_SAMPLES, 10, open_files};
