/* Runs, processes and threads, and the small tables that belong to the runs. */
#include <math.h>

#include "vtab/import/saved/parts.h"

static int restore_run(Scan *row, void *context) {
  IdSpan *runs = context;
  const SavedFile *file = row->restorer->file;
  TRY(require(row, row->number < file->file_count));
  if (scan_number_or(row, 0, NO_VALUE) == NO_VALUE) return SQLITE_OK; /* a file that could not be read */
  uint32_t run = scan_id(row, 0, (IdSpan){runs->first, file->file_count});
  TRY(row->restorer->fault);
  for (uint32_t id; runs->first + runs->count <= run; runs->count++)
    TRY(builder_add_run(row->restorer->builder, (Run){0}, (Binary){0}, &id));
  builder_join_run(row->restorer->builder, file->first_file + row->number, run);
  return SQLITE_OK;
}

static int restore_process(Scan *row, void *context) {
  const IdSpan *all = context;
  Process process = {(int32_t)scan_number(row, 1), scan_optional_id(row, 2, *all), scan_text(row, 3),
                     scan_number_or(row, 4, NO_VALUE), scan_number_or(row, 5, NO_VALUE)};
  TRY(scan_count(row, &row->restorer->processes));
  return builder_append(row->restorer->builder, processes, process);
}

static int restore_exec(Scan *row, void *context) {
  const IdSpan *processes = context;
  Exec exec = {scan_number_or(row, 0, NO_VALUE), scan_id(row, 1, *processes)};
  TRY(row->restorer->fault);
  return builder_append(row->restorer->builder, execs, exec);
}

static int restore_thread(Scan *row, void *context) {
  (void)context;
  Restorer *restorer = row->restorer;
  Thread thread = {(int32_t)scan_number(row, 1),
                   scan_optional_id(row, 2, restorer->processes),
                   scan_text(row, 3),
                   scan_number_or(row, 4, NO_VALUE),
                   scan_number_or(row, 5, NO_VALUE),
                   .is_idle = scan_number(row, 6),
                   .owner_since = scan_number_or(row, 7, NO_VALUE),
                   .is_outsider = scan_number(row, 8)};
  TRY(scan_count(row, &restorer->threads));
  return builder_append(restorer->builder, threads, thread);
}

#define THREAD_COLUMNS "SELECT t.id, tid, upid, name, start_ts, end_ts, is_idle, "

/* Format 1 lacks `owner_since` and `is_outsider`, so they are inferred. A thread that took over a tid without a fork
 * did so by its first sample, except that exiting threads share the tid -1. And if a tracepoint's tid differs from its
 * sample's, then the threads that only tracepoints name are in another pid namespace. */
static const char threads_of_format_1[] = THREAD_COLUMNS
    "coalesce(start_ts, iif(tid != -1 AND EXISTS (SELECT 1 FROM @thread e WHERE e.tid = t.tid AND e.id < t.id),"
    "    (SELECT coalesce(min(ts), t.end_ts) FROM @perf_sample WHERE utid = t.id), NULL)),"
    "  iif(upid IS NULL, EXISTS ("
    "    SELECT 1 FROM (SELECT sample_id AS sample, fields FROM @_shown WHERE fields NOT NULL LIMIT 1000)"
    "    CROSS JOIN @perf_sample s ON s.id = sample CROSS JOIN @thread own ON own.id = s.utid"
    "    WHERE own.tid > 0 AND json_extract(fields, '$.common_pid') NOT IN (own.tid, 0)), 0) "
    "FROM @thread t ORDER BY 1";

static const char threads[] =
    THREAD_COLUMNS "owner_since, is_outsider FROM @thread t JOIN @_thread USING (id) ORDER BY 1";

static int restore_cgroup(Scan *row, void *context) {
  const IdSpan *runs = context;
  Cgroup cgroup = {(uint64_t)scan_number(row, 0), scan_text(row, 1)};
  TRY(row->restorer->fault);
  for (uint32_t i = 0; i < runs->count; i++) TRY(builder_add_cgroup(row->restorer->builder, runs->first + i, cgroup));
  return SQLITE_OK;
}

static int restore_finding(Scan *row, void *context) {
  (void)context;
  Finding finding = {scan_text(row, 0), scan_text(row, 1), scan_text(row, 2), scan_number_or(row, 3, NO_VALUE),
                     scan_real(row, 4)};
  TRY(require(row, finding.topic && finding.advice));
  return builder_append(row->restorer->builder, findings, finding);
}

static int restore_bounds(Scan *row, void *context) {
  (void)context;
  for (int column = 0; column < 2; column++) builder_widen(row->restorer->builder, scan_number(row, column));
  return SQLITE_OK;
}

int tasks_restore(Restorer *restorer) {
  const Model *model = restorer->builder->model;
  bool is_format_1 = restorer->file->format == 1;
  int64_t process_count;
  TRY(scan_one(restorer, "SELECT count(*) FROM @process", &process_count));
  IdSpan runs = {model->runs.count}, processes = {model->processes.count, (uint32_t)process_count};
  restorer->processes.first = processes.first;
  restorer->threads.first = model->threads.count;
  TRY(scan_all(restorer, is_format_1 ? "SELECT 0" : "SELECT run FROM @_file ORDER BY id", restore_run, &runs));
  TRY(scan_all(restorer, "SELECT id, pid, parent_upid, name, start_ts, end_ts FROM @process ORDER BY id",
               restore_process, &processes));
  TRY(scan_all(restorer, is_format_1 ? threads_of_format_1 : threads, restore_thread, NULL));
  TRY(scan_all(restorer, "SELECT id, path FROM @perf_cgroup", restore_cgroup, &runs));
  if (saved_file_has(restorer->file, "_exec", "upid"))
    TRY(scan_all(restorer, "SELECT ts, upid FROM @_exec", restore_exec, &restorer->processes));
  /* A missing disassembler was a fault of the machine that saved the file, and says nothing about this one. */
  TRY(scan_all(restorer, "SELECT topic, subject, advice, samples, pct FROM @perf_health WHERE topic <> 'disassembler'",
               restore_finding, NULL));
  TRY(scan_all(restorer, "SELECT start_ts, end_ts FROM @trace_bounds WHERE end_ts", restore_bounds, NULL));
  restorer->runs = runs;
  return runs.count && restorer->processes.count == processes.count ? SQLITE_OK : SQLITE_CORRUPT;
}
