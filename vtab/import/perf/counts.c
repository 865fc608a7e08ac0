#include "vtab/import/perf/counts.h"

#include <stdlib.h>

#include "vtab/import/perf/events.h"
#include "vtab/import/perf/format/cpu_map.h"
#include "vtab/import/perf/format/event_update.h"

enum { THREAD_ENTRY_SIZE = 24, CONFIG_ENTRY_SIZE = 16, CONFIG_SCALE = 2 };

static int list_events(CountReader *reader) {
  while (reader->events.count < reader->recording->events.count) TRY(array_push(&reader->events, (CountedEvent){0}));
  return SQLITE_OK;
}

static int reject(const CountReader *reader, const Record *record, const char *fault, Job *job) {
  return recording_damaged(reader->recording, job, record->body.left + RECORD_HEADER_SIZE,
                           "is damaged: the record at byte %" PRIu64 " %s", record->offset, fault);
}

static int keep_map(CountReader *reader, Bytes map, Bytes *kept) {
  *kept = map;
  kept->at = arena_copy(&reader->maps, map.at, map.left);
  return kept->at ? SQLITE_OK : SQLITE_NOMEM;
}

static int note_update(CountReader *reader, Bytes body) {
  EventUpdate update = event_update_parse(reader->recording, body);
  if (update.event == NO_ID || update.kind != UPDATE_CPUS) return SQLITE_OK;
  return keep_map(reader, update.content, &reader->events.items[update.event].cpus);
}

static int note_threads(CountReader *reader, Bytes *body) {
  reader->tids.count = 0;
  for (Bytes threads = bytes_take(body, bytes_u64(body), THREAD_ENTRY_SIZE); threads.left;) {
    Bytes thread = bytes_take(&threads, 1, THREAD_ENTRY_SIZE);
    TRY(array_push(&reader->tids, (uint32_t)bytes_u64(&thread))); /* -1 becomes NO_ID */
  }
  return SQLITE_OK;
}

static void note_config(CountReader *reader, Bytes *body) {
  for (Bytes terms = bytes_take(body, bytes_u64(body), CONFIG_ENTRY_SIZE); terms.left;) {
    uint64_t tag = bytes_u64(&terms), value = bytes_u64(&terms);
    if (tag == CONFIG_SCALE) reader->was_unscaled = !value;
  }
}

static int note_totals(CountReader *reader, const Record *record, Bytes *body, Job *job) {
  uint32_t event = map_get(&reader->recording->event_by_id, (Key){bytes_u64(body), 0});
  uint32_t cpu = bytes_u32(body), thread = bytes_u32(body), id;
  CounterTotals totals;
  totals.value = bytes_u64(body);
  totals.enabled = bytes_u64(body);
  totals.running = bytes_u64(body);
  if (body->failed) return SQLITE_OK;
  if (event == NO_ID) return anomalies_count_skipped(reader->anomalies, SKIP_UNKNOWN_EVENT, record->type);
  if (thread >= reader->tids.count) return reject(reader, record, "counts a thread that the file does not list", job);
  Key place = {(uint64_t)cpu << 32 | thread, event};
  TRY(map_intern(&reader->track_by_place, place, &reader->tracks, &id,
                 (CountedTrack){event, cpu, reader->tids.items[thread]}));
  CountedTrack *track = &reader->tracks.items[id];
  if (!track->is_pending) TRY(array_push(&reader->pending, id));
  track->latest = totals;
  track->is_pending = true;
  return SQLITE_OK;
}

/* Before 5.17, perf wrote a CPU's place (its index in the CPU map) instead of its number. A pipe does not give the
 * version. */
static bool may_have_places(const Recording *recording) {
  if (!recording->facts.perf_version) return true;
  char *end;
  unsigned long major = strtoul(recording->facts.perf_version, &end, 10);
  return major < 5 || (major == 5 && strtoul(end + (*end == '.'), NULL, 10) < 17);
}

static Bytes map_of(const CountReader *reader, const CountedEvent *event) {
  return event->cpus.left ? event->cpus : reader->cpus;
}

/* Distributions patch old versions of perf, so the first round decides: the numbers are places if they run from 0 to
 * exactly the end of the map. */
static void turn_places_into_cpus(CountReader *reader) {
  CountedTrack *tracks = reader->tracks.items;
  for (uint32_t i = 0; i < reader->tracks.count; i++) {
    CountedEvent *event = &reader->events.items[tracks[i].event];
    event->has_cpu_0 |= !tracks[i].cpu;
    event->highest_cpu = MAX(event->highest_cpu, tracks[i].cpu);
  }
  for (CountedEvent *event = reader->events.items; event <= array_last(&reader->events); event++) {
    event->has_places = event->has_cpu_0 && cpu_map_at(map_of(reader, event), event->highest_cpu) != NO_ID &&
                        cpu_map_at(map_of(reader, event), event->highest_cpu + 1) == NO_ID;
  }
  for (uint32_t i = 0; i < reader->tracks.count; i++) {
    const CountedEvent *event = &reader->events.items[tracks[i].event];
    if (!event->has_places) continue;
    uint32_t cpu = cpu_map_at(map_of(reader, event), tracks[i].cpu);
    tracks[i].cpu = cpu == ANY_CPU ? NO_ID : cpu;
  }
}

/* NO_VALUE if the total fell, or rose by more than SQL can hold. */
static int64_t increase(uint64_t before, uint64_t after) {
  return after < before || after - before > INT64_MAX ? NO_VALUE : (int64_t)(after - before);
}

/* Before 5.1, --no-scale also left out the two times. */
static bool lacks_times(const CountReader *reader, const RecordedEvent *event) {
  return reader->was_unscaled && !(event->attr.read_format & READ_TIME_RUNNING);
}

/* Corrects a count for multiplexing. Each interval uses its own times, since a counter's share of the hardware
 * changes. */
static double corrected(const Count *count) {
  if (!count->time_running) return NAN;
  if (count->time_running >= count->time_enabled) return (double)count->raw_value;
  return (double)((Weight)count->raw_value * count->time_enabled / count->time_running);
}

static int add_count(CountReader *reader, CountedTrack *track, int64_t time) {
  const RecordedEvent *recorded = &reader->recording->events.items[track->event];
  Count count = {recorded->id,
                 reader->recording->file,
                 track->cpu,
                 track->tid,
                 .ts = track->reported_at,
                 .dur = time - track->reported_at,
                 .value = NAN,
                 increase(track->reported.value, track->latest.value),
                 increase(track->reported.enabled, track->latest.enabled),
                 increase(track->reported.running, track->latest.running)};
  EventAnomalies *noted;
  TRY(anomalies_of_event(reader->anomalies, count.event, &noted));
  if (count.raw_value == NO_VALUE || count.time_enabled == NO_VALUE || count.time_running == NO_VALUE) {
    noted->falls++;
  } else if (lacks_times(reader, recorded)) {
    count.value = (double)count.raw_value * event_scale(recorded);
    count.time_enabled = count.time_running = NO_VALUE;
  } else {
    count.value = corrected(&count) * event_scale(recorded);
    noted->time_enabled += count.time_enabled;
    noted->time_running += MIN(count.time_running, count.time_enabled);
  }
  CountedEvent *event = &reader->events.items[track->event];
  event->was_opened = true;
  event->was_enabled |= track->latest.enabled > 0;
  event->was_counted |= !isnan(count.value);
  *track = (CountedTrack){track->event, track->cpu, track->tid, .reported = track->latest, .reported_at = time};
  return builder_append_chunked(reader->builder, counts, count);
}

/* Only the end of a round turns totals into Counts. That leaves out perf's reading after the last interval, which has
 * no round, and which perf does not print either. */
static int end_round(CountReader *reader, const Record *record, Bytes *body, Job *job) {
  bytes_skip(body, 8); /* whether it is the final one */
  int64_t time = (int64_t)bytes_u64(body);
  if (body->failed) return SQLITE_OK;
  if (time < reader->last_round) return reject(reader, record, "ends an interval before it began", job);
  if (!reader->has_round && may_have_places(reader->recording)) turn_places_into_cpus(reader);
  reader->has_round = true;
  reader->last_round = time;
  for (uint32_t i = 0; i < reader->pending.count; i++) {
    TRY(job_poll_at(job, i));
    TRY(add_count(reader, &reader->tracks.items[reader->pending.items[i]], time));
  }
  reader->pending.count = 0;
  return SQLITE_OK;
}

static int note_body(CountReader *reader, const Record *record, Bytes *body, Job *job) {
  switch (record->type) {
    case RECORD_EVENT_UPDATE:
      return note_update(reader, *body);
    case RECORD_THREAD_MAP:
      return note_threads(reader, body);
    case RECORD_CPU_MAP:
      return keep_map(reader, *body, &reader->cpus);
    case RECORD_STAT_CONFIG:
      note_config(reader, body);
      return SQLITE_OK;
    case RECORD_STAT:
      return note_totals(reader, record, body, job);
    case RECORD_STAT_ROUND:
      return end_round(reader, record, body, job);
    default:
      return SQLITE_OK;
  }
}

int counts_note(CountReader *reader, const Record *record, Job *job) {
  Bytes body = record->body;
  TRY(list_events(reader));
  TRY(note_body(reader, record, &body, job));
  return body.failed ? record_damaged(reader->recording, record, job) : SQLITE_OK;
}

static const char *why_uncounted(const CountedEvent *event) {
  if (!event->was_opened)
    return "perf could not open this event, so it has no rows in perf_stat. See perf list for those that the machine "
           "supports; a virtual machine often has no hardware counters.";
  if (event->was_enabled)
    return "This counter never ran, so its values in perf_stat are NULL. Count fewer events at once, make its group "
           "smaller, or set kernel.nmi_watchdog to 0. On a hybrid CPU, the program may not have used that kind of "
           "core.";
  return "This counter was never enabled, so its values in perf_stat are NULL. A thread's counters count only while it "
         "runs, and user_time and system_time only without -I. Record again while the program is busy.";
}

int counts_report(CountReader *reader) {
  const Model *model = reader->builder->model;
  if (!reader->has_round) {
    return builder_add_finding(
        reader->builder,
        (Finding){"truncated", model->files.items[reader->recording->file].path, .samples = NO_VALUE, .pct = NAN},
        "The file ends before perf stat had written its counts. Record again, and end perf with Ctrl-C.");
  }
  for (uint32_t i = 0; i < reader->events.count; i++) {
    if (reader->events.items[i].was_counted) continue;
    const char *label = model->events.items[reader->recording->events.items[i].id].label;
    TRY(builder_add_finding(reader->builder, (Finding){"counter", label, .samples = NO_VALUE, .pct = NAN}, "%s",
                            why_uncounted(&reader->events.items[i])));
  }
  return SQLITE_OK;
}

void count_reader_free(CountReader *reader) {
  array_free(&reader->events);
  array_free(&reader->tracks);
  map_free(&reader->track_by_place);
  array_free(&reader->pending);
  array_free(&reader->tids);
  arena_free(&reader->maps);
}
