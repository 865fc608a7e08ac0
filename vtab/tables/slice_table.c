/* perf_sample_counters, which has a row for each sample that read counters, and a column for the increase of each
 * counter. Its columns depend on the profile, so it is declared at run time. */
#include "vtab/engine/runtime_table.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

enum { MAX_COLUMNS = 2000 }; /* SQLite's usual limit */

static const Slice *slice(const At *at) { return chunked_at(&profile_at(at)->counters.slices, at->row); }
static uint32_t to_sample(const At *at) { return slice(at)->sample; }
static uint32_t to_previous_sample(const At *at) { return slice(at)->previous_sample; }
static uint32_t to_event(const At *at) { return sample_event(model_at(at), to_sample(at)); }
static uint32_t to_thread(const At *at) { return sample_context(model_at(at), to_sample(at))->utid; }
static uint32_t to_callsite(const At *at) { return sample_callsite(model_at(at), to_sample(at)); }

static Cell get_elapsed(const At *at) {
  uint32_t previous = to_previous_sample(at);
  int64_t start = previous == NO_ID ? NO_VALUE : sample_ts(model_at(at), previous);
  return start == NO_VALUE ? cell_null() : cell_integer(sample_ts(model_at(at), to_sample(at)) - start);
}

/* The column's `parameter` is the Event.column of the events that it shows. */
static Cell get_increase(const At *at) {
  for (uint32_t id = slice(at)->first_reading, end = slice(at)->end_reading; id < end; id++) {
    const Reading *reading = reading_at(&profile_at(at)->counters, id);
    if (reading->column != at->column->parameter) continue;
    return reading->increase == NO_VALUE ? cell_null() : (Cell){CELL_REAL, .real = (double)reading->increase};
  }
  return cell_null();
}

static const Column slice_columns[] = {
    {"sample_id", "INTEGER", FIELD(Slice, sample), SORTED, .rows_per_key = 1},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED | TIMELINE, .via = to_sample},
    {"start_ts", "INTEGER", get_sample_ts, .via = to_previous_sample},
    {"elapsed", "INTEGER", get_elapsed, .flags = COMMON},
    {"time_enabled", "INTEGER", FIELD(Slice, time_enabled), COMMON},
    {"time_running", "INTEGER", FIELD(Slice, time_running), COMMON},
    {"cpu", "INTEGER", get_sample_cpu, .flags = COMMON, .via = to_sample},
    {"utid", "INTEGER", get_row_id, .via = to_thread},
    {"is_idle", "INTEGER", get_thread_is_idle, .flags = COMMON, .via = to_thread},
    {"group_id", "INTEGER", get_event_group, .flags = COMMON, .via = to_event},
    {"cgroup_id", "INTEGER", get_sample_field, FIELD_CGROUP, COMMON, .via = to_sample},
    {"callsite_id", "INTEGER", get_row_id, .via = to_callsite},
    {0},
};

static int open_slices(Rows *rows) { return rows_use_chunked(rows, &rows_profile(rows)->counters.slices); }

/* A map of aliases leads from a name to its Event.column. It has AMBIGUOUS for a name that several columns claim, or
 * that is already declared. */
enum { AMBIGUOUS = MAX_EVENTS };

static int claim_alias(Map *columns, const char *name, uint32_t column) {
  uint32_t claimed = map_get(columns, key_ignoring_case(name));
  return map_put(columns, key_ignoring_case(name), claimed == NO_ID || claimed == column ? column : AMBIGUOUS);
}

static int add_counter_column(RuntimeTable *table, const char *name, const char *type, uint32_t column, Map *aliases) {
  if (map_get(aliases, key_ignoring_case(name)) != column || table->columns.count == MAX_COLUMNS) return SQLITE_OK;
  TRY(map_put(aliases, key_ignoring_case(name), AMBIGUOUS));
  return runtime_table_add(table, (Column){name, type, get_increase, column, COMMON});
}

/* An event's name and label also become hidden columns. Otherwise SQLite would silently read "cache-misses" as a
 * string. */
static int add_counter_columns(RuntimeTable *table, const Model *model, Map *aliases, Job *job) {
  const Event *events = model->events.items, *end = events + model->events.count;
  for (const Event *event = events; event < end; event++) {
    if (event->is_read) TRY(claim_alias(aliases, event->name, event->column));
    if (event->is_read) TRY(claim_alias(aliases, event->label, event->column));
  }
  for (const Column *column = slice_columns; column->name; column++) {
    TRY(runtime_table_add(table, *column));
    TRY(map_put(aliases, key_ignoring_case(column->name), AMBIGUOUS));
  }
  for (const Event *event = events; event < end; event++) {
    if (event->is_read) TRY(map_put(aliases, key_ignoring_case(event->column_name), event->column));
  }
  for (const Event *event = events; event < end; event++) {
    if (event->is_read) TRY(add_counter_column(table, event->column_name, "REAL", event->column, aliases));
  }
  if (table->columns.count == MAX_COLUMNS) {
    return job_fail(job,
                    "perf_sample_counters would have %d columns or more, which is the limit; read the table counter",
                    MAX_COLUMNS);
  }
  for (const Event *event = events; event < end; event++) {
    if (event->is_read) TRY(add_counter_column(table, event->name, "REAL HIDDEN", event->column, aliases));
    if (event->is_read) TRY(add_counter_column(table, event->label, "REAL HIDDEN", event->column, aliases));
  }
  return SQLITE_OK;
}

static int declare_slices(void *dataset, const Table **out, Job *job) {
  Profile *profile = dataset;
  TRY(profile_need(profile, STAGE_EVENTS, job));
  RuntimeTable *table = runtime_table_new(sizeof *table, slice_table.name, runtime_table_free);
  if (!table) return SQLITE_NOMEM;
  *out = &table->table;
  table->table.needs = STAGE_COUNTERS;
  table->table.typical_rows = sample_table.typical_rows;
  table->table.open = open_slices;
  Map aliases = {0};
  int rc = add_counter_columns(table, &profile->model, &aliases, job);
  map_free(&aliases);
  return rc;
}

const Table slice_table = {"perf_sample_counters", .declare = declare_slices};
