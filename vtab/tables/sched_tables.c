/* The tables made from the scheduler's events: sched, thread_state, perf_thread_report and perf_critical_path. */
#include "vtab/analysis/files.h"
#include "vtab/analysis/sched/thread_report.h"
#include "vtab/base/value.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static const Schedule *schedule_of(const Rows *rows) { return rows_profile(rows)->scheduling.schedule; }

/* Both Stay and ThreadState start with a Period. */
static const Period *period(const At *at) { return at_item(at); }
static Cell get_ts(const At *at) { return cell_integer(period(at)->start); }
static Cell get_dur(const At *at) {
  return cell_integer(period(at)->has_ended ? period(at)->end - period(at)->start : -1);
}
static Cell get_ts_end(const At *at) { return cell_optional(period(at)->end); }

static uint16_t short_field(const At *at) {
  return *(const uint16_t *)((const char *)at_item(at) + at->column->parameter);
}
static Cell get_cpu(const At *at) { return short_field(at) == NO_CPU ? cell_null() : cell_integer(short_field(at)); }
static Cell name_cell(const At *at, uint16_t name) {
  return cell_text(name == NO_STATE ? NULL : schedule_of(at->rows)->names.items[name].name);
}
static Cell get_state(const At *at) { return name_cell(at, short_field(at)); }

static Cell get_priority(const At *at) {
  const Stay *stay = at_item(at);
  return stay->priority == INT16_MIN ? cell_null() : cell_integer(stay->priority);
}

static int open_stays(Rows *rows) {
  TRY(require_one_run(rows_model(rows), rows->table->name, rows->job));
  return rows_use_chunked(rows, &schedule_of(rows)->stays);
}

/* A hint for the planner. If it assumed few rows for each thread, it could choose a quadratic join. */
enum { ROWS_PER_THREAD = 2000 };

static const Column stay_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"ts", "INTEGER", get_ts, .flags = SORTED | TIMELINE},
    {"dur", "INTEGER", get_dur, .flags = COMMON},
    {"cpu", "INTEGER", get_cpu, offsetof(Stay, cpu), COMMON},
    {"utid", "INTEGER", FIELD(Stay, utid), .rows_per_key = ROWS_PER_THREAD},
    {"end_state", "TEXT", get_state, offsetof(Stay, end_state), COMMON},
    {"priority", "INTEGER", get_priority, .flags = COMMON},
    {"ucpu", "INTEGER", get_cpu, offsetof(Stay, cpu), COMMON},
    {"ts_end", "INTEGER", get_ts_end},
    {0},
};
const Table stay_table = {"sched", stay_columns, STAGE_SCHEDULING, 500000, open_stays};

static Cell get_irq_context(const At *at) {
  const ThreadState *state = at_item(at);
  return state->in_interrupt < 0 ? cell_null() : cell_integer(state->in_interrupt);
}

static WaitSite wait_site(const At *at) {
  return wait_site_of(&rows_profile(at->rows)->wait_sites, schedule_of(at->rows), at_item(at));
}
static Cell get_blocked_function(const At *at) { return cell_text(wait_site(at).function); }
static Cell get_io_wait(const At *at) {
  WaitSite site = wait_site(at);
  return site.is_io < 0 ? cell_null() : cell_integer(site.is_io);
}

static int open_states(Rows *rows) {
  TRY(require_one_run(rows_model(rows), rows->table->name, rows->job));
  return rows_use_chunked(rows, &schedule_of(rows)->states);
}

static const Column state_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"ts", "INTEGER", get_ts, .flags = SORTED | TIMELINE},
    {"dur", "INTEGER", get_dur, .flags = COMMON},
    {"cpu", "INTEGER", get_cpu, offsetof(ThreadState, cpu), COMMON},
    {"utid", "INTEGER", FIELD(ThreadState, utid), .rows_per_key = ROWS_PER_THREAD},
    {"state", "TEXT", get_state, offsetof(ThreadState, name), COMMON},
    {"io_wait", "INTEGER", get_io_wait, .flags = COMMON, .needs = STAGE_WAIT_SITES},
    {"blocked_function", "TEXT", get_blocked_function, .flags = COMMON, .needs = STAGE_WAIT_SITES},
    {"waker_utid", "INTEGER", FIELD(ThreadState, waker), .rows_per_key = ROWS_PER_THREAD},
    {"waker_id", "INTEGER", FIELD(ThreadState, waker_state)},
    {"irq_context", "INTEGER", get_irq_context, .flags = COMMON},
    {"ucpu", "INTEGER", get_cpu, offsetof(ThreadState, cpu), COMMON},
    {"sample_id", "INTEGER", FIELD(ThreadState, sample), .rows_per_key = 1},
    {"ts_end", "INTEGER", get_ts_end},
    {0},
};
const Table state_table = {"thread_state", state_columns, STAGE_SCHEDULING, 1000000, open_states};

/* This table does not need STAGE_SCHEDULING, because summing the states is quicker than storing them. */
static int open_thread_report(Rows *rows) {
  const Profile *profile = rows_profile(rows);
  TRY(require_one_run(&profile->model, rows->table->name, rows->job));
  ThreadReport *report = rows->state;
  TRY(thread_report_build(report, &profile->model, profile->ready & STAGE_SCHEDULING ? &profile->scheduling : NULL,
                          rows->job));
  return rows_use_array(rows, report);
}

static void clear_thread_report(void *state) { array_free((ThreadReport *)state); }

static const Column thread_report_columns[] = {
    {"utid", "INTEGER", FIELD(ThreadReportRow, total.utid), SORTED},
    {"tid", "INTEGER", FIELD(ThreadReportRow, tid)},
    {"name", "TEXT", FIELD(ThreadReportRow, name)},
    {"state", "TEXT", FIELD(ThreadReportRow, state), COMMON},
    {"count", "INTEGER", FIELD(ThreadReportRow, total.count), COMMON},
    {"total_dur", "INTEGER", FIELD(ThreadReportRow, total.total_dur)},
    {"max_dur", "INTEGER", FIELD(ThreadReportRow, total.max_dur)},
    {"max_ts", "INTEGER", FIELD(ThreadReportRow, total.max_ts)},
    {0},
};
const Table thread_report_table = {"perf_thread_report", thread_report_columns, STAGE_SAMPLES,      1000,
                                   open_thread_report,   sizeof(ThreadReport),  clear_thread_report};

static int open_path(Rows *rows) {
  const Profile *profile = rows_profile(rows);
  TRY(require_one_run(&profile->model, rows->table->name, rows->job));
  if (!schedule_of(rows)->has_wakeups && !profile->states_by_thread.exits.count) {
    return job_fail(
        rows->job,
        "'%s' has no wake-ups with their switches, so it has no critical paths; record with: perf record -a -g -k mono "
        "-e sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new",
        profile->model.files.items[0].path);
  }
  int64_t utid, ts, dur, end;
  if (!value_as_integer(rows->arguments[0], &utid) || utid < 0 || utid >= profile->scheduling.threads.list.count) {
    return job_fail(rows->job,
                    "perf_critical_path: no thread has the utid %s; take it from thread.utid or perf_utid(tid, ts)",
                    value_for_message(rows->arguments[0]));
  }
  if (!value_as_integer(rows->arguments[1], &ts) || !value_as_integer(rows->arguments[2], &dur) || dur < -1) {
    return job_fail(
        rows->job,
        "perf_critical_path takes ts and dur as whole nanoseconds; a dur of -1 never ends, and none is below that");
  }
  if (dur == -1 || __builtin_add_overflow(ts, dur, &end)) end = INT64_MAX;
  Pieces *pieces = rows->state;
  TRY(critical_path(&profile->states_by_thread, (uint32_t)utid, ts, end, pieces, rows->job));
  return rows_use_chunked(rows, pieces);
}

static void clear_path(void *state) { chunked_free((Pieces *)state); }

static const ThreadState *piece_state(const At *at) {
  const Piece *piece = at_item(at);
  return chunked_at(&schedule_of(at->rows)->states, piece->state);
}
static Cell get_piece_utid(const At *at) { return cell_integer(piece_state(at)->utid); }
static Cell get_piece_state(const At *at) { return name_cell(at, piece_state(at)->name); }

static const Column path_columns[] = {
    {"ts", "INTEGER", FIELD(Piece, ts), SORTED},          {"dur", "INTEGER", FIELD(Piece, dur), COMMON},
    {"utid", "INTEGER", get_piece_utid, .flags = COMMON}, {"state", "TEXT", get_piece_state, .flags = COMMON},
    {"thread_state_id", "INTEGER", FIELD(Piece, state)},  {0},
};
const Table path_table = {"perf_critical_path",
                          path_columns,
                          STAGE_STATES_BY_THREAD,
                          30,
                          open_path,
                          sizeof(Pieces),
                          clear_path,
                          .arguments = {"in_utid", "in_ts", "in_dur"},
                          .required_arguments = 3};
