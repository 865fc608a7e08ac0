#include "vtab/analysis/counters.h"

#include "vtab/model/readings.h"

/* Tracks are numbered in the order of their first readings. */
typedef struct {
  Counters *counters;
  uint32_t *track_of_counter;
  Map track_by_place;
} TrackFinder;

static Track track_new(Counter counter, bool is_recorded) {
  return (Track){counter.event, counter.cpu, counter.utid, NO_ID, NO_ID, is_recorded};
}

static int track_of_counter(TrackFinder *finder, uint32_t counter, uint32_t *id) {
  Counters *counters = finder->counters;
  if ((*id = finder->track_of_counter[counter]) != NO_ID) return SQLITE_OK;
  *id = finder->track_of_counter[counter] = counters->tracks.count;
  return array_push(&counters->tracks, track_new(counters->model->counters.items[counter], true));
}

/* A plain sample is one without recorded readings. Such samples get a track for each CPU, or for each thread if they
 * have no CPU. */
static int track_of_plain_sample(TrackFinder *finder, uint32_t sample, uint32_t *id) {
  const Model *model = finder->counters->model;
  uint16_t cpu = sample_cpu(model, sample);
  Counter counter = {sample_event(model, sample), cpu == NO_CPU ? NO_ID : cpu,
                     cpu == NO_CPU ? sample_context(model, sample)->utid : NO_ID};
  Key key = {(uint64_t)sample_file(model, sample)->run << 32 | counter.utid, counter.event << 16 | cpu};
  return map_intern(&finder->track_by_place, key, &finder->counters->tracks, id, track_new(counter, false));
}

static int64_t rise(uint64_t before, uint64_t now) {
  return now >= before && now - before <= INT64_MAX ? (int64_t)(now - before) : NO_VALUE;
}

static uint64_t last_value(const Counters *counters, uint32_t track) {
  uint32_t last = counters->tracks.items[track].last_reading;
  return last == NO_ID ? 0 : reading_at(counters, last)->value;
}

static int add_reading(Counters *counters, uint32_t sample, uint32_t track_id, uint64_t value, bool is_restart) {
  Track *track = &counters->tracks.items[track_id];
  Reading reading = {value,
                     is_restart ? NO_VALUE : rise(last_value(counters, track_id), value),
                     sample,
                     track_id,
                     counters->readings.count,
                     counters->model->events.items[track->event].column};
  if (reading.increase == NO_VALUE) {
    track->falls++;
  } else if (track->last_reading != NO_ID) {
    reading.run = reading_at(counters, track->last_reading)->run;
  }
  track->last_reading = counters->readings.count;
  return chunked_push(&counters->readings, reading);
}

static int64_t advance_time(uint64_t *last, uint64_t now) {
  if (now == NO_TIME) return NO_VALUE;
  int64_t increase = rise(*last, now);
  *last = now;
  return increase;
}

static int add_slice(Counters *counters, uint32_t sample, CounterTimes times) {
  uint32_t instance = sample_instance(counters, sample);
  if (instance == NO_ID) return SQLITE_OK;
  Track *track = &counters->tracks.items[instance];
  Slice slice = {sample,
                 track->last_slice == NO_ID ? NO_ID : chunked_at(&counters->slices, track->last_slice)->sample,
                 counters->first_reading[sample],
                 counters->readings.count,
                 advance_time(&track->time_enabled, times.enabled),
                 advance_time(&track->time_running, times.running)};
  track->has_time_running |= times.running != NO_TIME;
  track->last_slice = counters->slices.count;
  return chunked_push(&counters->slices, slice);
}

static int add_sample(TrackFinder *finder, uint32_t sample) {
  Counters *counters = finder->counters;
  Bytes recorded = payloads_get(&counters->model->samples.readings, sample);
  CounterTimes times;
  uint32_t track;
  bool is_plain = !readings_take(&recorded, &times, sizeof times);
  if (is_plain) {
    TRY(track_of_plain_sample(finder, sample, &track));
    TRY(add_reading(counters, sample, track, last_value(counters, track) + sample_period(counters->model, sample),
                    false));
  }
  for (CounterValue read; readings_take(&recorded, &read, sizeof read);) {
    TRY(track_of_counter(finder, read.counter, &track));
    TRY(add_reading(counters, sample, track, read.value, read.is_restart));
  }
  counters->first_reading[sample + 1] = counters->readings.count;
  return is_plain ? SQLITE_OK : add_slice(counters, sample, times);
}

int counters_build(Counters *counters, const Model *model, Job *job) {
  *counters = (Counters){model, .first_reading = items_new_filled(model->samples.count + 1, sizeof(uint32_t), 0)};
  TrackFinder finder = {counters, items_new_filled(model->counters.count, sizeof(uint32_t), FILL_NO_ID)};
  int rc = counters->first_reading && finder.track_of_counter ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t sample = 0; !rc && sample < model->samples.count; sample++) {
    rc = job_poll_at(job, sample);
    if (!rc) rc = add_sample(&finder, sample);
  }
  sqlite3_free(finder.track_of_counter);
  map_free(&finder.track_by_place);
  return rc;
}

void counters_free(Counters *counters) {
  array_free(&counters->tracks);
  chunked_free(&counters->readings);
  chunked_free(&counters->slices);
  sqlite3_free(counters->first_reading);
  *counters = (Counters){0};
}

uint32_t sample_instance(const Counters *counters, uint32_t sample) {
  uint32_t first = counters->first_reading[sample], end = counters->first_reading[sample + 1];
  for (uint32_t i = first; i < end; i++) {
    const Reading *reading = reading_at(counters, i);
    if (reading_event(counters, reading) == sample_event(counters->model, sample)) return reading->track;
  }
  return first < end ? reading_at(counters, first)->track : NO_ID;
}

const Reading *sample_reading_named(const Counters *counters, uint32_t sample, const char *name) {
  const Reading *by_column = NULL;
  for (uint32_t i = counters->first_reading[sample]; i < counters->first_reading[sample + 1]; i++) {
    const Reading *reading = reading_at(counters, i);
    const Event *event = &counters->model->events.items[reading_event(counters, reading)];
    if (!strcmp(event->label, name) || !strcmp(event->name, name)) return reading;
    if (!by_column && !sqlite3_stricmp(event->column_name, name)) by_column = reading;
  }
  return by_column;
}
