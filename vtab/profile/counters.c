#include "vtab/profile/counters.h"

#include "vtab/profile/profile.h"
#include "vtab/reader/readings.h"

typedef struct {
  Profile *profile;
  Counters *counters;
  Map tracks;
  uint32_t sample, cpu, utid; /* the sample at hand */
} Builder;

static Track track_here(const Builder *builder, uint32_t event, bool per_thread) {
  return (Track){event, builder->cpu, per_thread || builder->cpu == NO_ID ? builder->utid : NO_ID,
                 .last_reading = NO_ID, .last_slice = NO_ID};
}

/* An instance without an id is one per CPU, or failing that per thread. */
static int track_by_place(Builder *builder, uint32_t event, bool per_thread, uint32_t *id) {
  Track track = track_here(builder, event, per_thread);
  Key key = {(uint64_t)track.cpu << 32 | track.utid, event};
  return map_intern(&builder->tracks, key, &builder->counters->tracks, id, track);
}

static Track track_opened_as(const Builder *builder, uint32_t event, uint64_t kernel_id, bool per_thread) {
  const Profile *profile = builder->profile;
  Track track = track_here(builder, event, per_thread);
  uint32_t listed = map_get(&profile->placement_by_id, (Key){kernel_id, 0});
  if (listed == NO_ID) return track;
  const Placement *placement = &profile->placements.items[listed];
  track.cpu = placement->cpu;
  if (!per_thread) track.utid = placement->tid < 0 ? NO_ID : builder->utid;
  return track;
}

/* An inherited counter keeps its parent's id, but each thread counts for itself. */
static int track_by_id(Builder *builder, uint32_t event, uint64_t kernel_id, bool per_thread, uint32_t *id) {
  /* The complement keeps these keys apart from track_by_place's, whose narrow part is an event. */
  Key key = {kernel_id ^ hash_mix(event), ~(per_thread ? builder->utid + 1 : 0)};
  TRY(map_intern(&builder->tracks, key, &builder->counters->tracks, id,
                 track_opened_as(builder, event, kernel_id, per_thread)));
  Track *track = &builder->counters->tracks.items[*id];
  if (track->cpu != builder->cpu && track->cpu != NO_ID && builder->cpu != NO_ID) { /* it follows a thread */
    track->cpu = NO_ID;
    track->utid = builder->utid;
  } else if (track->utid != builder->utid) {
    track->utid = NO_ID;
  }
  return SQLITE_OK;
}

static int64_t rise(uint64_t before, uint64_t now) {
  return now >= before && now - before <= INT64_MAX ? (int64_t)(now - before) : NO_VALUE;
}

static uint64_t last_value(const Counters *counters, uint32_t track) {
  uint32_t last = counters->tracks.items[track].last_reading;
  return last == NO_ID ? 0 : counters->readings.items[last].value;
}

/* Without `is_comparable`, the previous value may be another counter's. */
static int add_reading(Builder *builder, uint32_t track_id, uint64_t value, bool is_comparable) {
  Counters *counters = builder->counters;
  Track *track = &counters->tracks.items[track_id];
  Reading reading = {value,
                     is_comparable ? rise(last_value(counters, track_id), value) : NO_VALUE,
                     builder->sample,
                     track_id,
                     counters->readings.count,
                     builder->profile->events.items[track->event].column};
  if (reading.increase == NO_VALUE) {
    track->falls++;
  } else if (track->last_reading != NO_ID) {
    reading.run = counters->readings.items[track->last_reading].run;
  }
  track->last_reading = counters->readings.count;
  return array_push(&counters->readings, reading);
}

static int add_slice(Builder *builder, const ReadingCursor *cursor) {
  Counters *counters = builder->counters;
  counters->first_reading[builder->sample + 1] = counters->readings.count;
  uint32_t instance = sample_instance(builder->profile, builder->sample);
  if (instance == NO_ID) return SQLITE_OK;
  Track *track = &counters->tracks.items[instance];
  Slice slice = {builder->sample,
                 track->last_slice == NO_ID ? NO_ID : counters->slices.items[track->last_slice].sample,
                 counters->first_reading[builder->sample],
                 counters->readings.count,
                 cursor->format & READ_TIME_ENABLED ? rise(track->time_enabled, cursor->time_enabled) : NO_VALUE,
                 cursor->format & READ_TIME_RUNNING ? rise(track->time_running, cursor->time_running) : NO_VALUE};
  track->time_enabled = cursor->time_enabled;
  track->time_running = cursor->time_running;
  track->last_slice = counters->slices.count;
  return array_push(&counters->slices, slice);
}

/* Without ids, a group's values are in the order of its events. */
static uint32_t event_of_reading(const Profile *profile, uint32_t sampled, const ReadingCursor *cursor,
                                 uint32_t position) {
  if (!(cursor->format & READ_GROUP)) return sampled;
  if (cursor->format & READ_ID) return map_get(&profile->recording.event_by_id, (Key){cursor->id, 0});
  uint32_t leader = sampled;
  while (leader && profile->events.items[leader].group != NO_ID && !profile->events.items[leader].is_leader) leader--;
  return position < profile->events.count - leader ? leader + position : NO_ID;
}

static int add_recorded(Builder *builder, uint32_t sampled, Bytes field) {
  const Profile *profile = builder->profile;
  const Attr *attr = profile->events.items[sampled].attr;
  bool per_thread = attr->inherit && builder->utid != NO_ID;
  bool is_comparable = !per_thread || profile->threads.items[builder->utid].tid != EXITED_TID;
  ReadingCursor cursor = reading_cursor(field, attr->read_format);
  for (uint32_t position = 0, track; reading_cursor_next(&cursor); position++) {
    uint32_t event = event_of_reading(profile, sampled, &cursor, position);
    uint64_t id = cursor.id || !profile->samples.kernel_id ? cursor.id : profile->samples.kernel_id[builder->sample];
    builder->counters->unknown_readings += event == NO_ID;
    if (event == NO_ID) continue;
    TRY(id ? track_by_id(builder, event, id, per_thread, &track) : track_by_place(builder, event, per_thread, &track));
    TRY(add_reading(builder, track, cursor.value, is_comparable));
  }
  return add_slice(builder, &cursor);
}

static int add_sample(Builder *builder, uint32_t sample) {
  const Samples *samples = &builder->profile->samples;
  builder->sample = sample;
  builder->cpu = samples->cpu[sample] == NO_CPU ? NO_ID : samples->cpu[sample];
  builder->utid = sample_context(builder->profile, sample)->utid;
  Bytes field = payloads_get(&samples->readings, sample);
  if (field.left) return add_recorded(builder, samples->event[sample], field);
  uint32_t track;
  TRY(track_by_place(builder, samples->event[sample], false, &track));
  TRY(add_reading(builder, track, last_value(builder->counters, track) + sample_period(builder->profile, sample),
                  true));
  builder->counters->first_reading[sample + 1] = builder->counters->readings.count;
  return SQLITE_OK;
}

int counters_build(Profile *profile, Job *job) {
  Builder builder = {profile, &profile->counters};
  profile->counters.first_reading = items_new_filled(profile->samples.count + 1, sizeof(uint32_t), 0);
  int rc = profile->counters.first_reading ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t sample = 0; !rc && sample < profile->samples.count; sample++) {
    rc = job_poll_at(job, sample);
    if (!rc) rc = add_sample(&builder, sample);
  }
  map_free(&builder.tracks);
  if (!rc) payloads_free(&profile->samples.readings);
  return rc;
}

void counters_clear(Profile *profile) {
  Counters *counters = &profile->counters;
  array_free(&counters->tracks);
  array_free(&counters->readings);
  array_free(&counters->slices);
  sqlite3_free(counters->first_reading);
  *counters = (Counters){0};
}

uint32_t sample_instance(const Profile *profile, uint32_t sample) {
  const Counters *counters = &profile->counters;
  uint32_t first = counters->first_reading[sample], end = counters->first_reading[sample + 1];
  for (uint32_t i = first; i < end; i++) {
    uint32_t track = counters->readings.items[i].track;
    if (counters->tracks.items[track].event == profile->samples.event[sample]) return track;
  }
  return first < end ? counters->readings.items[first].track : NO_ID;
}

const Reading *sample_reading_named(const Profile *profile, uint32_t sample, const char *name) {
  const Counters *counters = &profile->counters;
  const Reading *by_column = NULL;
  for (uint32_t i = counters->first_reading[sample]; i < counters->first_reading[sample + 1]; i++) {
    const Reading *reading = &counters->readings.items[i];
    const Event *event = &profile->events.items[counters->tracks.items[reading->track].event];
    if (!strcmp(event->label, name) || !strcmp(event->name, name)) return reading;
    if (!by_column && !sqlite3_stricmp(event->column_name, name)) by_column = reading;
  }
  return by_column;
}

int shown_build(Profile *profile, Job *job) {
  if (!profile->has_readings) return SQLITE_OK;
  TRY(profile_need(profile, STAGE_COUNTERS, job));
  const Counters *counters = &profile->counters;
  TRY(array_reserve(&profile->shown, counters->readings.count + 1));
  for (uint32_t i = 0; i < profile->events.count; i++) {
    profile->events.items[i].samples = 0;
    profile->events.items[i].total_period = 0;
  }
  for (uint32_t i = 0; i < counters->readings.count; i++) {
    const Reading *reading = &counters->readings.items[i];
    if (!reading_is_shown(profile, reading)) continue;
    Event *event = &profile->events.items[counters->tracks.items[reading->track].event];
    event->samples++;
    event->total_period += reading->increase;
    profile->shown.items[profile->shown.count++] = i;
  }
  return SQLITE_OK;
}

void shown_clear(Profile *profile) { array_free(&profile->shown); }
