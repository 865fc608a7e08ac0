/* The table counter, which has running totals of events and the frequencies and idle states of CPUs; the tables of its
 * tracks; and perf_cgroup. */
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static uint32_t reading_to_sample(const At *at) { return ((const Reading *)at_item(at))->sample; }
static Cell get_value(const At *at) { return cell_real((double)((const Reading *)at_item(at))->value); }

typedef CHUNKED(Reading) Readings;

/* Merges the readings of events with those of the CPUs' frequencies and idle states. The latter's tracks are numbered
 * last, and within a sample their reading comes last. */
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

/* An event that is only read with its leader's samples has a period of 0, or one so large that it is never reached. */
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

static int open_cgroups(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->cgroups); }

static const Column cgroup_columns[] = {
    {"id", "INTEGER", FIELD(Cgroup, id), .rows_per_key = 1},
    {"path", "TEXT", FIELD(Cgroup, path)},
    {0},
};
const Table cgroup_table = {"perf_cgroup", cgroup_columns, STAGE_SAMPLES, 50, open_cgroups};
