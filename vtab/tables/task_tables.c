/* The tables thread and process. */
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static Cell get_is_main_thread(const At *at) {
  const Thread *thread = at_item(at);
  return thread->upid == NO_ID ? cell_null()
                               : cell_integer(thread->tid == model_at(at)->processes.items[thread->upid].pid);
}

static int open_threads(Rows *rows) { return rows_use_array(rows, &rows_profile(rows)->scheduling.threads.list); }

static const Column thread_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"utid", "INTEGER", get_row_id, .flags = ROW_ID},
    {"tid", "INTEGER", FIELD(Thread, tid)},
    {"name", "TEXT", FIELD(Thread, name)},
    {"start_ts", "INTEGER", FIELD(Thread, start_ts)},
    {"end_ts", "INTEGER", FIELD(Thread, end_ts)},
    {"upid", "INTEGER", FIELD(Thread, upid)},
    {"is_main_thread", "INTEGER", get_is_main_thread, .flags = COMMON},
    {"is_idle", "INTEGER", FIELD(Thread, is_idle), COMMON},
    {0},
};
const Table thread_table = {"thread", thread_columns, STAGE_SCHEDULING, 300, open_threads};

static int open_processes(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->processes); }

static const Column process_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"upid", "INTEGER", get_row_id, .flags = ROW_ID},
    {"pid", "INTEGER", FIELD(Process, pid)},
    {"name", "TEXT", FIELD(Process, name)},
    {"start_ts", "INTEGER", FIELD(Process, start_ts)},
    {"end_ts", "INTEGER", FIELD(Process, end_ts)},
    {"parent_upid", "INTEGER", FIELD(Process, parent_upid)},
    {0},
};
const Table process_table = {"process", process_columns, STAGE_SAMPLES, 100, open_processes};
