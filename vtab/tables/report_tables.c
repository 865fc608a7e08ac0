/* perf_report, perf_call and perf_report_by, over all samples or over a selection. */
#include "vtab/analysis/report.h"
#include "vtab/engine/rows.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static int open_rows(Rows *rows, ReportKind kind) {
  Job *job = rows->job;
  Selection storage, *selection;
  TRY(rows_selection(rows, 0, &storage, &selection));
  ReportRows report = {0};
  int rc =
      report_build_selected(&rows_profile(rows)->shown, &rows_profile(rows)->stacks, selection, kind, &report, job);
  (void)rows_take_array(rows, &report);
  return rc;
}

static int open_report(Rows *rows) { return open_rows(rows, BY_FUNCTION); }
static int open_calls(Rows *rows) { return open_rows(rows, BY_CALL); }

static const ReportRow *row(const At *at) { return at_item(at); }
static uint32_t to_event(const At *at) { return row(at)->event; }

static Cell get_function(const At *at) { return cell_text(function_name(row(at)->function)); }
static Cell get_module(const At *at) { return cell_text(row(at)->function->module); }
static Cell get_file(const At *at) { return cell_text(row(at)->function->file); }
static Cell get_symbol(const At *at) { return cell_text(row(at)->function->symbol); }
static Cell get_caller(const At *at) { return cell_text(function_name(row(at)->caller)); }
static Cell get_caller_module(const At *at) { return cell_text(row(at)->caller->module); }
static Cell get_self_pct(const At *at) { return cell_percent(row(at)->self.period, row(at)->event_period); }
static Cell get_total_pct(const At *at) { return cell_percent(row(at)->total.period, row(at)->event_period); }

static const Column report_columns[] = {
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = to_event},
    {"event_id", "INTEGER", FIELD(ReportRow, event), SORTED | COMMON},
    {"function", "TEXT", get_function},
    {"module", "TEXT", get_module, .flags = COMMON},
    {"file", "TEXT", get_file, .flags = COMMON},
    {"symbol", "TEXT", get_symbol},
    FIGURE_COLUMNS(ReportRow, get_self_pct, get_total_pct),
    {0},
};
const Table report_table = {"perf_report", report_columns, STAGE_STACKS, 3000, open_report, .arguments = {"selection"}};

static const Column call_columns[] = {
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = to_event},
    {"event_id", "INTEGER", FIELD(ReportRow, event), SORTED | COMMON},
    {"caller", "TEXT", get_caller},
    {"caller_module", "TEXT", get_caller_module, .flags = COMMON},
    {"callee", "TEXT", get_function},
    {"callee_module", "TEXT", get_module, .flags = COMMON},
    {"samples", "INTEGER", FIELD(ReportRow, total.samples), COMMON},
    {"period", "INTEGER", FIELD(ReportRow, total.period), COMMON},
    {"pct", "REAL", get_total_pct, .flags = COMMON},
    {0},
};
const Table call_table = {"perf_call", call_columns, STAGE_STACKS, 6000, open_calls, .arguments = {"selection"}};

static int open_groups(Rows *rows) {
  Job *job = rows->job;
  const Profile *profile = rows_profile(rows);
  ReportKeys keys;
  TRY(report_keys_parse(rows->arguments[0], &keys, job));
  TRY(rows_prepare(
      rows,
      (keys_are_of_frames(keys) ? STAGE_STACKS : STAGE_SHOWN) | (keys_have(keys, KEY_SOURCE_FILE) ? STAGE_LINES : 0),
      job));
  Selection storage, *selection;
  TRY(rows_selection(rows, 1, &storage, &selection));
  sample_groups_start(rows->state, &profile->model, keys);
  ReportRows report = {0};
  int rc = report_build_grouped(&profile->shown, &profile->stacks, selection, rows->state, &report, job);
  (void)rows_take_array(rows, &report);
  return rc;
}

static void clear_groups(void *state) { sample_groups_free(state); }

static const SampleGroups *groups_at(const At *at) { return at->rows->state; }

/* These three read the member of the row's SampleGroup that lies at the column's `parameter`. */
static const void *group_member(const At *at) {
  return (const char *)&groups_at(at)->list.items[row(at)->sample_group] + at->column->parameter;
}

static Cell get_group_id(const At *at) { return cell_id(*(const uint32_t *)group_member(at)); }
static Cell get_group_number(const At *at) { return cell_optional(*(const int64_t *)group_member(at)); }
static Cell get_group_text(const At *at) { return cell_text(*(const char *const *)group_member(at)); }

static Cell get_source_file(const At *at) { return cell_source_file(row(at)->source); }
static Cell get_line(const At *at) { return cell_line(row(at)->source); }

/* A `via` that makes the column NULL unless its `parameter` is among the keys. */
static uint32_t if_key(const At *at) { return keys_have(groups_at(at)->keys, at->column->parameter) ? at->row : NO_ID; }

static const Column group_columns[] = {
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = to_event},
    {"event_id", "INTEGER", FIELD(ReportRow, event), SORTED | COMMON},
    {"ts", "INTEGER", get_group_number, offsetof(SampleGroup, ts)},
    {"file_id", "INTEGER", get_group_id, offsetof(SampleGroup, file), COMMON},
    {"socket", "INTEGER", get_group_id, offsetof(SampleGroup, socket), COMMON},
    {"cpu", "INTEGER", get_group_id, offsetof(SampleGroup, cpu), COMMON},
    {"cpu_mode", "TEXT", get_group_text, offsetof(SampleGroup, cpu_mode), COMMON},
    {"pid", "INTEGER", get_group_number, offsetof(SampleGroup, pid)},
    {"tid", "INTEGER", get_group_number, offsetof(SampleGroup, tid)},
    {"upid", "INTEGER", get_group_id, offsetof(SampleGroup, upid)},
    {"utid", "INTEGER", get_group_id, offsetof(SampleGroup, utid)},
    {"process", "TEXT", get_group_text, offsetof(SampleGroup, process)},
    {"comm", "TEXT", get_group_text, offsetof(SampleGroup, comm)},
    {"cgroup", "TEXT", get_group_text, offsetof(SampleGroup, cgroup)},
    {"cgroup_namespace", "TEXT", get_group_text, offsetof(SampleGroup, cgroup_namespace)},
    {"module", "TEXT", get_module, KEY_MODULE, COMMON, .via = if_key},
    {"function", "TEXT", get_function, KEY_FUNCTION, .via = if_key},
    {"file", "TEXT", get_file, KEY_FILE, COMMON, .via = if_key},
    {"symbol", "TEXT", get_symbol, KEY_SYMBOL, .via = if_key},
    {"source_file", "TEXT", get_source_file, KEY_SOURCE_FILE, .via = if_key},
    {"line", "INTEGER", get_line, KEY_LINE, .via = if_key},
    FIGURE_COLUMNS(ReportRow, get_self_pct, get_total_pct),
    {0},
};
const Table report_by_table = {"perf_report_by",
                               group_columns,
                               STAGE_EVENTS,
                               3000,
                               open_groups,
                               sizeof(SampleGroups),
                               clear_groups,
                               {"in_keys", "selection"},
                               .required_arguments = 1};
