/* counter and its tracks, which hold running totals and the states of CPUs, and the wide perf_sample_counters, which
 * holds increases. */
#include "vtab/engine/runtime_table.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

enum { MAX_COLUMNS = 2000 }; /* SQLite's usual limit */

static uint32_t reading_to_sample(const At *at) { return ((const Reading *)at_item(at))->sample; }
static Cell get_value(const At *at) { return cell_real((double)((const Reading *)at_item(at))->value); }

typedef CHUNKED(Reading) Readings;

/* The tracks of CPUs' states are numbered after those of events. A sample's state follows its other readings. */
static int open_readings(Rows *rows) {
  const Counters *counters = &rows_profile(rows)->counters;
  const CpuCounters *states = &rows_profile(rows)->cpu_counters;
  if (!states->readings.count) return rows_use_chunked(rows, &counters->readings);
  Readings *merged = rows->state;
  for (uint32_t sample = 0, next = 0; sample < rows_model(rows)->samples.count; sample++) {
    TRY(job_poll_at(rows->job, sample));
    for (uint32_t id = counters->first_reading[sample]; id < counters->first_reading[sample + 1]; id++)
      TRY(chunked_push(merged, *reading_at(counters, id)));
    const CpuReading *state = next < states->readings.count ? chunked_at(&states->readings, next) : NULL;
    if (!state || state->sample != sample) continue;
    TRY(chunked_push(merged,
                     ((Reading){state->value, .sample = sample, .track = counters->tracks.count + state->track})));
    next++;
  }
  return rows_use_chunked(rows, merged);
}

static void clear_readings(void *state) { chunked_free((Readings *)state); }

static const Column counter_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED | TIMELINE, .via = reading_to_sample},
    {"track_id", "INTEGER", FIELD(Reading, track)},
    {"value", "REAL", get_value},
    {"sample_id", "INTEGER", FIELD(Reading, sample), SORTED},
    {0},
};
const Table counter_table = {"counter",     counter_columns, STAGE_COUNTERS | STAGE_CPU_COUNTERS,
                             3000000,       open_readings,   sizeof(Readings),
                             clear_readings};

static const Track *track(const At *at) { return at_item(at); }
static uint32_t track_to_event(const At *at) { return track(at)->event; }
static Cell get_event_name(const At *at) { return cell_text(model_at(at)->events.items[at->row].name); }

/* A follower is opened with a period of 0, or with one that it never reaches. */
static Cell get_event_is_timebase(const At *at) {
  uint64_t period = model_at(at)->events.items[at->row].rate;
  return cell_integer(period && period < UINT64_C(1) << 62);
}

static const char *track_type(const Track *track) {
  return track->cpu != NO_ID    ? "perf_cpu_counter"
         : track->utid != NO_ID ? "perf_thread_counter"
                                : "perf_global_counter";
}

static Cell get_track_type(const At *at) { return cell_text(track_type(track(at))); }

static int open_tracks(Rows *rows) { return rows_use_array(rows, &rows_profile(rows)->counters.tracks); }

static const Column track_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"name", "TEXT", get_event_name, .flags = COMMON, .via = track_to_event},
    {"type", "TEXT", get_track_type, .flags = COMMON},
    {"unit", "TEXT", get_event_unit, .flags = COMMON, .via = track_to_event},
    {"perf_session_id", "INTEGER", FIELD(Track, event), COMMON},
    {"cpu", "INTEGER", FIELD(Track, cpu)},
    {"is_timebase", "INTEGER", get_event_is_timebase, .flags = COMMON, .via = track_to_event},
    {"event_id", "INTEGER", FIELD(Track, event), COMMON},
    {"group_id", "INTEGER", get_event_group, .flags = COMMON, .via = track_to_event},
    {"utid", "INTEGER", FIELD(Track, utid)},
    {0},
};
const Table track_table = {"perf_counter_track", track_columns, STAGE_COUNTERS, 50, open_tracks};

/* A track of an event, or of a CPU's state. */
typedef struct {
  uint32_t id, cpu;
  const char *name, *type, *unit;
} AnyTrack;

typedef ARRAY(AnyTrack) AnyTracks;

static int open_any_tracks(Rows *rows) {
  const Profile *profile = rows_profile(rows);
  AnyTracks *tracks = rows->state;
  uint32_t id = 0;
  for (; id < profile->counters.tracks.count; id++) {
    const Track *track = &profile->counters.tracks.items[id];
    const Event *event = &profile->model.events.items[track->event];
    if (track->cpu == NO_ID && rows->table == &cpu_track_table) continue;
    TRY(array_push(tracks, ((AnyTrack){id, track->cpu, event->name, track_type(track), event_unit(event)})));
  }
  for (uint32_t i = 0; i < profile->cpu_counters.tracks.count; i++) {
    CpuTrack track = profile->cpu_counters.tracks.items[i];
    TRY(array_push(tracks, ((AnyTrack){id + i, track.cpu, track.kind->name, track.kind->type, track.kind->unit})));
  }
  return rows_use_array(rows, tracks);
}

static void clear_any_tracks(void *state) { array_free((AnyTracks *)state); }

static const Column any_track_columns[] = {
    {"id", "INTEGER", FIELD(AnyTrack, id), SORTED, .rows_per_key = 1},
    {"name", "TEXT", FIELD(AnyTrack, name), COMMON},
    {"type", "TEXT", FIELD(AnyTrack, type), COMMON},
    {"unit", "TEXT", FIELD(AnyTrack, unit), COMMON},
    {0},
};
const Table any_track_table = {
    "perf_any_counter_track", any_track_columns, STAGE_COUNTERS | STAGE_CPU_COUNTERS, 50, open_any_tracks,
    sizeof(AnyTracks),        clear_any_tracks};

static const Column cpu_track_columns[] = {
    {"id", "INTEGER", FIELD(AnyTrack, id), SORTED, .rows_per_key = 1},
    {"name", "TEXT", FIELD(AnyTrack, name), COMMON},
    {"type", "TEXT", FIELD(AnyTrack, type), COMMON},
    {"unit", "TEXT", FIELD(AnyTrack, unit), COMMON},
    {"cpu", "INTEGER", FIELD(AnyTrack, cpu)},
    {0},
};
const Table cpu_track_table = {
    "perf_cpu_counter_track", cpu_track_columns, STAGE_COUNTERS | STAGE_CPU_COUNTERS, 50, open_any_tracks,
    sizeof(AnyTracks),        clear_any_tracks};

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

/* The column's parameter is its events' `column`. */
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

/* The column that a name stands for, by `columns`; AMBIGUOUS if several claim it. */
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

/* An event's own names are hidden columns, since SQLite would take "cache-misses" for text rather than fail. */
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

static int open_cgroups(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->cgroups); }

static const Column cgroup_columns[] = {
    {"id", "INTEGER", FIELD(Cgroup, id), .rows_per_key = 1},
    {"path", "TEXT", FIELD(Cgroup, path)},
    {0},
};
const Table cgroup_table = {"perf_cgroup", cgroup_columns, STAGE_SAMPLES, 50, open_cgroups};
