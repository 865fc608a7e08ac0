/* perf_syscall, which has a row for each system call. */
#include "vtab/analysis/syscall/probes.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static uint32_t to_sample(const At *at) { return syscall_first_sample(at_item(at)); }
static uint32_t to_thread(const At *at) { return sample_context(model_at(at), to_sample(at))->utid; }
static uint32_t to_kind(const At *at) { return ((const Syscall *)at_item(at))->kind; }

static const SyscallKind *kind_at(const At *at) { return &profile_at(at)->syscalls.kinds.items[at->row]; }
static Cell get_kind_number(const At *at) { return cell_optional(kind_at(at)->number); }
static Cell get_kind_name(const At *at) { return cell_text(kind_at(at)->name); }
static Cell get_kind_error(const At *at) { return cell_text(kind_at(at)->error); }

static Cell get_thread_pid(const At *at) {
  uint32_t upid = model_at(at)->threads.items[at->row].upid;
  return upid == NO_ID ? cell_null() : cell_integer(model_at(at)->processes.items[upid].pid);
}

static Cell get_args(const At *at) {
  const Syscall *call = at_item(at);
  if (call->given != NO_ID) return cell_text(chunked_at(&model_at(at)->syscalls, call->given)->args);
  if (call->enter == NO_ID) return cell_null();
  int rc = probe_arguments(model_at(at), call->enter, &at->rows->scratch);
  return rc || at->rows->scratch.count ? cell_scratch(at->rows, rc) : cell_null();
}

static int open_syscalls(Rows *rows) { return rows_use_chunked(rows, &rows_profile(rows)->syscalls.calls); }

static const Column syscall_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED, .via = to_sample},
    {"dur", "INTEGER", FIELD(Syscall, dur)},
    {"utid", "INTEGER", get_row_id, .via = to_thread},
    {"pid", "INTEGER", get_thread_pid, .via = to_thread},
    {"tid", "INTEGER", get_thread_tid, .via = to_thread},
    {"comm", "TEXT", get_sample_comm, .via = to_sample},
    {"number", "INTEGER", get_kind_number, .flags = COMMON, .via = to_kind},
    {"name", "TEXT", get_kind_name, .flags = COMMON, .via = to_kind},
    {"args", "TEXT", get_args, .flags = UNINDEXED},
    {"ret", "INTEGER", FIELD(Syscall, ret)},
    {"error", "TEXT", get_kind_error, .flags = COMMON, .via = to_kind},
    {"sample_id", "INTEGER", FIELD(Syscall, enter), .rows_per_key = 1},
    {"end_sample_id", "INTEGER", FIELD(Syscall, exit), .rows_per_key = 1},
    {0},
};
const Table syscall_table = {"perf_syscall", syscall_columns, STAGE_SYSCALLS, 500000, open_syscalls};
