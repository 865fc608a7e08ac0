/* perf_sample, the records as they are, and perf_script, the same with everything spelt out. */
#include "vtab/reader/trace_json.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static const Samples *samples(const At *at) { return &at->profile->samples; }
static bool has_field(const At *at, uint64_t fields) {
  return sample_event(at->profile, at->row)->attr->sample_type & fields;
}

static uint32_t to_event(const At *at) { return samples(at)->event[at->row]; }
static uint32_t to_thread(const At *at) { return sample_context(at->profile, at->row)->utid; }
static uint32_t to_callsite(const At *at) { return samples(at)->callsite[at->row]; }

static Cell get_period(const At *at) { return cell_weight(sample_period(at->profile, at->row)); }
static Cell get_comm(const At *at) { return cell_text(sample_context(at->profile, at->row)->comm); }

static Cell get_cpu_mode(const At *at) {
  static const char *const names[MISC_CPU_MODE + 1] = {"unknown",      "kernel",     "user",    "hypervisor",
                                                       "guest_kernel", "guest_user", "unknown", "unknown"};
  return cell_text(names[samples(at)->mode[at->row]]);
}

/* The ip is not stored, since it is the leaf frame's address. */
static Cell get_ip(const At *at) {
  if (!has_field(at, SAMPLE_IP)) return cell_null();
  const Frame *frame = &at->profile->frames.items[at->profile->callsites.items[to_callsite(at)].frame];
  return cell_integer((int64_t)frame_address(at->profile, frame));
}

static Cell get_unwind_error(const At *at) {
  return cell_text(samples(at)->unwind_error ? unwind_errors[samples(at)->unwind_error[at->row]].name : NULL);
}

static Cell get_addr(const At *at) {
  return has_field(at, SAMPLE_ADDR) ? cell_integer((int64_t)samples(at)->addr[at->row]) : cell_null();
}

static Cell get_mem_weight(const At *at) {
  return has_field(at, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT) ? cell_weight(samples(at)->weight[at->row]) : cell_null();
}

static const Process *thread_process(const At *at) {
  return &at->profile->processes.items[at->profile->threads.items[at->row].upid];
}

static Cell get_thread_pid(const At *at) { return cell_integer(thread_process(at)->pid); }
static Cell get_thread_process_name(const At *at) { return cell_text(thread_process(at)->name); }

static Cell get_instance(const At *at) { return cell_id(sample_instance(at->profile, at->row)); }

static int open_samples(Rows *rows) {
  rows->count = rows->profile->samples.count;
  return SQLITE_OK;
}

static const Column sample_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED},
    {"utid", "INTEGER", get_row_id, .via = to_thread},
    {"cpu", "INTEGER", get_sample_cpu, .flags = COMMON},
    {"cpu_mode", "TEXT", get_cpu_mode, .flags = COMMON},
    {"callsite_id", "INTEGER", get_row_id, .via = to_callsite},
    {"unwind_error", "TEXT", get_unwind_error, .flags = COMMON},
    {"perf_session_id", "INTEGER", get_row_id, .flags = COMMON, .via = to_event},
    {"sample_id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"event_id", "INTEGER", get_row_id, .flags = COMMON, .via = to_event},
    {"period", "INTEGER", get_period, .flags = COMMON},
    {"ip", "INTEGER", get_ip},
    {"addr", "INTEGER", get_addr},
    {"mem_weight", "INTEGER", get_mem_weight, .flags = COMMON},
    {"cgroup_id", "INTEGER", get_sample_cgroup_id, .flags = COMMON},
    {"instance_id", "INTEGER", get_instance, .needs = STAGE_COUNTERS},
    {0},
};
const Table sample_table = {"perf_sample", sample_columns, STAGE_SAMPLES, 1000000, open_samples};

/* A row of perf_script is a reading that rose, or where none are recorded a sample. */
static const Reading *shown_reading(const At *at) {
  return at->profile->has_readings ? &at->profile->counters.readings.items[at->profile->shown.items[at->row]] : NULL;
}

static uint32_t shown_sample(const At *at) { return at->profile->has_readings ? shown_reading(at)->sample : at->row; }
static uint32_t shown_thread(const At *at) { return sample_context(at->profile, shown_sample(at))->utid; }
static uint32_t shown_callsite(const At *at) { return samples(at)->callsite[shown_sample(at)]; }

static uint32_t shown_event(const At *at) {
  const Reading *reading = shown_reading(at);
  return reading ? at->profile->counters.tracks.items[reading->track].event : to_event(at);
}

static Cell get_shown_period(const At *at) {
  const Reading *reading = shown_reading(at);
  return reading ? cell_integer(reading->increase) : get_period(at);
}

static Cell get_cgroup_path(const At *at) {
  const uint64_t *cgroups = samples(at)->cgroup;
  uint32_t id = cgroups ? map_get(&at->profile->cgroup_by_id, (Key){cgroups[at->row], 0}) : NO_ID;
  return id == NO_ID ? cell_null() : cell_text(at->profile->cgroups.items[id].path);
}

/* A follower's row has no payload of its own. */
static Cell get_fields(const At *at) {
  uint32_t sample = shown_sample(at);
  const TraceFormat *format = event_format(at->profile, sample_event(at->profile, sample));
  Bytes payload = payloads_get(&samples(at)->raw, sample);
  if (!format || !payload.left || shown_event(at) != samples(at)->event[sample]) return cell_null();
  return cell_scratch(at->rows, trace_json(format, payload, &at->rows->scratch));
}

static int open_script(Rows *rows) {
  rows->count = rows->profile->has_readings ? rows->profile->shown.count : rows->profile->samples.count;
  return SQLITE_OK;
}

static const Column script_columns[] = {
    {"sample_id", "INTEGER", get_row_id, .flags = SORTED, .via = shown_sample, .rows_per_key = 1},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED, .via = shown_sample},
    {"cpu", "INTEGER", get_sample_cpu, .flags = COMMON, .via = shown_sample},
    {"cpu_mode", "TEXT", get_cpu_mode, .flags = COMMON, .via = shown_sample},
    {"pid", "INTEGER", get_thread_pid, .via = shown_thread},
    {"tid", "INTEGER", get_thread_tid, .via = shown_thread},
    {"process", "TEXT", get_thread_process_name, .via = shown_thread},
    {"comm", "TEXT", get_comm, .via = shown_sample},
    {"is_idle", "INTEGER", get_thread_is_idle, .flags = COMMON, .via = shown_thread},
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = shown_event},
    {"event_id", "INTEGER", get_row_id, .flags = COMMON, .via = shown_event},
    {"group_id", "INTEGER", get_event_group, .flags = COMMON, .via = shown_event},
    {"period", "INTEGER", get_shown_period, .flags = COMMON},
    {"function", "TEXT", get_callsite_function, .needs = STAGE_SYMBOLS, .via = shown_callsite},
    {"module", "TEXT", get_callsite_module, .flags = COMMON, .needs = STAGE_SYMBOLS, .via = shown_callsite},
    {"user_function", "TEXT", get_callsite_user_function, .needs = STAGE_SYMBOLS, .via = shown_callsite},
    {"source_file", "TEXT", get_callsite_source_file, .needs = STAGE_LINES, .via = shown_callsite},
    {"line", "INTEGER", get_callsite_line, .needs = STAGE_LINES, .via = shown_callsite},
    {"stack", "TEXT", get_callsite_stack, .needs = STAGE_SYMBOLS, .via = shown_callsite},
    {"stack_hash", "INTEGER", get_callsite_stack_hash, .needs = STAGE_SYMBOLS, .via = shown_callsite},
    {"cgroup", "TEXT", get_cgroup_path, .flags = COMMON, .via = shown_sample},
    {"fields", "TEXT", get_fields, .flags = UNINDEXED},
    {"utid", "INTEGER", get_row_id, .via = shown_thread},
    {"upid", "INTEGER", get_thread_upid, .via = shown_thread},
    {"callsite_id", "INTEGER", get_row_id, .via = shown_callsite},
    {0},
};
const Table script_table = {"perf_script", script_columns, STAGE_SHOWN, 1000000, open_script};
