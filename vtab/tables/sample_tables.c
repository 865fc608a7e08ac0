/* perf_sample, which has the samples as they were recorded, and perf_script, which adds their names, stacks and
 * fields. */
#include "vtab/binary/unwind/unwind_error.h"
#include "vtab/model/trace_json.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static uint32_t to_event(const At *at) { return sample_event(model_at(at), at->row); }
static uint32_t to_thread(const At *at) { return sample_context(model_at(at), at->row)->utid; }
static uint32_t to_callsite(const At *at) { return sample_callsite(model_at(at), at->row); }

static Cell get_cpu_mode(const At *at) { return cell_text(cpu_mode_names[sample_mode(model_at(at), at->row)]); }
static Cell get_unwind_error(const At *at) {
  return cell_text(unwind_errors[sample_unwind_error(model_at(at), at->row)].name);
}
static Cell get_instance(const At *at) { return cell_id(sample_instance(&profile_at(at)->counters, at->row)); }

/* The ip is not stored, since it is the leaf frame's address. */
static Cell get_ip(const At *at) {
  const Model *model = model_at(at);
  if (!sample_sampler(model, at->row)->has_ip) return cell_null();
  return cell_integer((int64_t)frame_address(model, model->callsites.items[to_callsite(at)].frame));
}

static void prefetch_ip(const At *at) {
  uint32_t callsite = to_callsite(at);
  if (callsite != NO_ID) __builtin_prefetch(&model_at(at)->callsites.items[callsite]);
}

static Cell get_process_pid(const At *at) { return cell_integer(model_at(at)->processes.items[at->row].pid); }
static Cell get_process_name(const At *at) { return cell_text(model_at(at)->processes.items[at->row].name); }

static int open_samples(Rows *rows) {
  rows->count = rows_model(rows)->samples.count;
  return SQLITE_OK;
}

static const Column sample_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED | TIMELINE},
    {"utid", "INTEGER", get_row_id, .via = to_thread},
    {"cpu", "INTEGER", get_sample_cpu, .flags = COMMON},
    {"cpu_mode", "TEXT", get_cpu_mode, .flags = COMMON},
    {"callsite_id", "INTEGER", get_row_id, .via = to_callsite},
    {"unwind_error", "TEXT", get_unwind_error, .flags = COMMON},
    {"perf_session_id", "INTEGER", get_row_id, .flags = COMMON, .via = to_event},
    {"sample_id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"event_id", "INTEGER", get_row_id, .flags = COMMON, .via = to_event},
    {"period", "INTEGER", get_sample_field, FIELD_PERIOD, COMMON},
    {"ip", "INTEGER", get_ip, .prefetch = prefetch_ip},
    {"addr", "INTEGER", get_sample_field, FIELD_ADDR},
    {"mem_weight", "INTEGER", get_sample_field, FIELD_WEIGHT, COMMON},
    {"cgroup_id", "INTEGER", get_sample_field, FIELD_CGROUP, COMMON},
    {"instance_id", "INTEGER", get_instance, .needs = STAGE_COUNTERS},
    {0},
};
const Table sample_table = {"perf_sample", sample_columns, STAGE_SAMPLES, 1000000, open_samples};

/* If the recording read counters, a row of perf_script is a reading that rose. Otherwise it is a sample, and this gives
 * NULL. */
static const Reading *shown_reading(const At *at) {
  const Shown *shown = &profile_at(at)->shown;
  return shown->counters ? reading_at(shown->counters, *chunked_at(&shown->readings, at->row)) : NULL;
}

static uint32_t shown_sample(const At *at) {
  return profile_at(at)->shown.counters ? shown_reading(at)->sample : at->row;
}
static uint32_t shown_thread(const At *at) { return sample_context(model_at(at), shown_sample(at))->utid; }
static uint32_t shown_callsite(const At *at) { return sample_callsite(model_at(at), shown_sample(at)); }

static uint32_t shown_process(const At *at) {
  uint32_t utid = shown_thread(at);
  return utid == NO_ID ? NO_ID : model_at(at)->threads.items[utid].upid;
}

static uint32_t shown_event(const At *at) {
  const Reading *reading = shown_reading(at);
  return reading ? reading_event(&profile_at(at)->counters, reading) : to_event(at);
}

static Cell get_shown_period(const At *at) {
  const Reading *reading = shown_reading(at);
  return reading ? cell_integer(reading->increase) : cell_weight(sample_period(model_at(at), at->row));
}

static Cell get_cgroup_path(const At *at) {
  const Model *model = model_at(at);
  const uint64_t *cgroup = sample_field(model, at->row, FIELD_CGROUP);
  uint32_t id = cgroup ? map_get(&model->cgroup_by_id, (Key){*cgroup, 0}) : NO_ID;
  return id == NO_ID ? cell_null() : cell_text(model->cgroups.items[id].path);
}

/* The payload belongs to the event that took the sample, so the rows of the other events in its group have none. */
static Cell get_fields(const At *at) {
  uint32_t sample = shown_sample(at);
  const Sampler *sampler = sample_sampler(model_at(at), sample);
  Bytes payload = sample_payload(model_at(at), sample);
  if (!payload.left || shown_event(at) != sampler->event) return cell_null();
  if (!sampler->format) return (Cell){CELL_SIZED_TEXT, (uint32_t)payload.left, .text = (const char *)payload.at};
  return cell_scratch(at->rows, trace_json(sampler->format, payload, &at->rows->scratch));
}

static int open_script(Rows *rows) {
  const Shown *shown = &rows_profile(rows)->shown;
  ((StackSpeller *)rows->state)->expects_repeats = true;
  rows->count = shown->counters ? shown->readings.count : shown->model->samples.count;
  return SQLITE_OK;
}

static const Column script_columns[] = {
    {"sample_id", "INTEGER", get_row_id, .flags = SORTED, .via = shown_sample, .rows_per_key = 1},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED | TIMELINE, .via = shown_sample},
    {"cpu", "INTEGER", get_sample_cpu, .flags = COMMON, .via = shown_sample},
    {"cpu_mode", "TEXT", get_cpu_mode, .flags = COMMON, .via = shown_sample},
    {"pid", "INTEGER", get_process_pid, .via = shown_process},
    {"tid", "INTEGER", get_thread_tid, .via = shown_thread},
    {"process", "TEXT", get_process_name, .via = shown_process},
    {"comm", "TEXT", get_sample_comm, .via = shown_sample},
    {"is_idle", "INTEGER", get_thread_is_idle, .flags = COMMON, .via = shown_thread},
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = shown_event},
    {"event_id", "INTEGER", get_row_id, .flags = COMMON, .via = shown_event},
    {"group_id", "INTEGER", get_event_group, .flags = COMMON, .via = shown_event},
    {"period", "INTEGER", get_shown_period, .flags = COMMON},
    {"function", "TEXT", get_callsite_function, .needs = STAGE_STACKS, .via = shown_callsite,
     .prefetch = prefetch_callsite},
    {"module", "TEXT", get_callsite_module, .flags = COMMON, .needs = STAGE_USER_STACKS, .via = shown_callsite,
     .prefetch = prefetch_callsite},
    {"user_function", "TEXT", get_callsite_user_function, .needs = STAGE_USER_STACKS, .via = shown_callsite,
     .prefetch = prefetch_callsite},
    {"source_file", "TEXT", get_callsite_source_file, .needs = STAGE_LINES, .via = shown_callsite,
     .prefetch = prefetch_callsite},
    {"line", "INTEGER", get_callsite_line, .needs = STAGE_LINES, .via = shown_callsite, .prefetch = prefetch_callsite},
    {"stack", "TEXT", get_callsite_stack, .needs = STAGE_STACKS, .via = shown_callsite,
     .prefetch = prefetch_callsite_stack},
    {"stack_hash", "INTEGER", get_callsite_stack_hash, .needs = STAGE_STACKS, .via = shown_callsite},
    {"cgroup", "TEXT", get_cgroup_path, .flags = COMMON, .via = shown_sample},
    {"fields", "TEXT", get_fields, .flags = UNINDEXED},
    {"utid", "INTEGER", get_row_id, .via = shown_thread},
    {"upid", "INTEGER", get_thread_upid, .via = shown_thread},
    {"callsite_id", "INTEGER", get_row_id, .via = shown_callsite},
    {0},
};
const Table script_table = {"perf_script", script_columns,       STAGE_SHOWN,  1000000,
                            open_script,   sizeof(StackSpeller), clear_speller};
