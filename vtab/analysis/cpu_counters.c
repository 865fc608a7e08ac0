#include "vtab/analysis/cpu_counters.h"

#include "vtab/model/trace_json.h"

static const CpuCounterKind kinds[] = {
    {"power:cpu_frequency", "cpufreq", "cpu_frequency", "kHz"},
    {"power:cpu_idle", "cpuidle", "cpu_idle"},
};

/* An index into `kinds`, or NO_ID. Terms and modifiers may follow the tracepoint's name. */
static uint32_t kind_of(const Event *event) {
  for (uint32_t i = 0; event->is_tracepoint && i < COUNT_OF(kinds); i++) {
    if (text_starts_with(event->name, kinds[i].tracepoint) && strchr(":/", event->name[strlen(kinds[i].tracepoint)]))
      return i;
  }
  return NO_ID;
}

/* Reads a field of the payload. False if it is absent, or does not fit in 32 unsigned bits. */
static bool read_word(const Model *model, uint32_t sample, const char *name, uint32_t *word) {
  int64_t number =
      trace_number_named(sample_sampler(model, sample)->format, payloads_get(&model->samples.payloads, sample), name);
  *word = (uint32_t)number;
  return number == *word;
}

static int add_reading(CpuCounters *counters, const Model *model, uint32_t sample, uint32_t kind, Map *tracks) {
  CpuReading reading = {sample};
  CpuTrack track = {&kinds[kind]};
  if (!read_word(model, sample, "cpu_id", &track.cpu) || track.cpu >= NO_CPU ||
      !read_word(model, sample, "state", &reading.value))
    return SQLITE_OK;
  Key key = {(uint64_t)sample_file(model, sample)->run << 32 | track.cpu, kind};
  TRY(map_intern(tracks, key, &counters->tracks, &reading.track, track));
  return chunked_push(&counters->readings, reading);
}

int cpu_counters_build(CpuCounters *counters, const Model *model, Job *job) {
  uint32_t *kind_of_event = items_new_filled(model->events.count, sizeof *kind_of_event, 0);
  if (!kind_of_event) return SQLITE_NOMEM;
  bool has_any = false;
  for (uint32_t i = 0; i < model->events.count; i++)
    has_any |= (kind_of_event[i] = kind_of(&model->events.items[i])) != NO_ID;
  Map tracks = {0};
  int rc = SQLITE_OK;
  for (uint32_t sample = 0; has_any && !rc && sample < model->samples.count; sample++) {
    uint32_t kind = kind_of_event[sample_event(model, sample)];
    rc = job_poll_at(job, sample);
    if (!rc && kind != NO_ID) rc = add_reading(counters, model, sample, kind, &tracks);
  }
  map_free(&tracks);
  sqlite3_free(kind_of_event);
  return rc;
}

void cpu_counters_free(CpuCounters *counters) {
  array_free(&counters->tracks);
  chunked_free(&counters->readings);
}
