/* perf_report and perf_call, over all samples or over a selection. */
#include "vtab/analysis/report.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static int open_rows(Rows *rows, ReportKind kind) {
  Job *job = rows->job;
  Selection storage, *selection;
  TRY(selection_decode(rows->arguments[0], rows_model(rows)->samples.count, rows->table->name, &storage, &selection,
                       job));
  StackTallies tallies = {0};
  ReportRows report = {0};
  int rc = stacks_tally(&rows_profile(rows)->shown, selection, BY_EVENT, &tallies, job);
  if (!rc) rc = report_build(&rows_profile(rows)->stacks, &tallies, kind, &report, job);
  stack_tallies_free(&tallies);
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
    {"self_samples", "INTEGER", FIELD(ReportRow, self.samples), COMMON},
    {"self_period", "INTEGER", FIELD(ReportRow, self.period), COMMON},
    {"self_pct", "REAL", get_self_pct, .flags = COMMON},
    {"total_samples", "INTEGER", FIELD(ReportRow, total.samples), COMMON},
    {"total_period", "INTEGER", FIELD(ReportRow, total.period), COMMON},
    {"total_pct", "REAL", get_total_pct, .flags = COMMON},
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
