#include "vtab/import/perf/counters.h"

#include "vtab/import/perf/format/readings.h"
#include "vtab/model/readings.h"

/* Where a sample was taken. */
typedef struct {
  uint32_t run, cpu, utid;
  bool per_thread; /* an inherited counter keeps its parent's id, but each thread counts for itself */
} Whereabouts;

static Counter counter_here(Whereabouts at, uint32_t event) {
  return (Counter){event, at.cpu, at.per_thread || at.cpu == NO_ID ? at.utid : NO_ID};
}

/* Without the kernel's id, an event has one counter for each CPU, or for each thread if no CPU was recorded. */
static int find_by_place(CounterReader *reader, Whereabouts at, uint32_t event, uint32_t *id) {
  Counter counter = counter_here(at, event);
  Key key = {((uint64_t)counter.cpu << 32 | counter.utid) ^ hash_mix(at.run), event};
  return map_intern(&reader->by_key, key, &reader->counters, id, counter);
}

static Counter counter_opened_as(const Survey *survey, Whereabouts at, uint32_t event, uint64_t kernel_id) {
  Counter counter = counter_here(at, event);
  uint32_t listed = map_get(&survey->placement_by_id, (Key){kernel_id, 0});
  if (listed == NO_ID) return counter;
  const Placement *placement = &survey->placements.items[listed];
  counter.cpu = placement->cpu;
  if (!at.per_thread) counter.utid = placement->tid < 0 ? NO_ID : at.utid;
  return counter;
}

static int find_by_id(CounterReader *reader, Whereabouts at, uint32_t event, uint64_t kernel_id, uint32_t *id) {
  /* The complement keeps these keys apart from find_by_place's, whose narrow part is an event. */
  Key key = {kernel_id ^ hash_mix((uint64_t)at.run << 32 | event), ~(at.per_thread ? at.utid + 1 : 0)};
  TRY(map_intern(&reader->by_key, key, &reader->counters, id, counter_opened_as(reader->survey, at, event, kernel_id)));
  Counter *counter = &reader->counters.items[*id];
  if (counter->cpu != at.cpu && counter->cpu != NO_ID && at.cpu != NO_ID) { /* it follows a thread */
    counter->cpu = NO_ID;
    counter->utid = at.utid;
  } else if (counter->utid != at.utid) {
    counter->utid = NO_ID;
  }
  return SQLITE_OK;
}

/* Without ids, a group's values are in the order of its events. */
static uint32_t event_of_reading(const Recording *recording, uint32_t sampled, const ReadingCursor *cursor,
                                 uint32_t position) {
  if (!(cursor->format & READ_GROUP)) return sampled;
  if (cursor->format & READ_ID) return map_get(&recording->event_by_id, (Key){cursor->id, 0});
  const RecordedEvent *events = recording->events.items;
  uint32_t leader = sampled;
  while (leader && events[leader].group != NO_ID && !events[leader].is_leader) leader--;
  return position < recording->events.count - leader ? leader + position : NO_ID;
}

int counters_read(CounterReader *reader, const Recording *recording, const Sample *sample, uint32_t row) {
  const Origin *origin = &sample->origin;
  const Attr *attr = &recording->events.items[origin->event].attr;
  reader->readings.count = 0;
  TRY(buffer_append(&reader->readings, &(CounterTimes){0}, sizeof(CounterTimes)));
  ReadingCursor cursor = reading_cursor(sample->readings, attr->read_format);
  for (uint32_t position = 0, id; reading_cursor_next(&cursor); position++) {
    uint32_t recorded = event_of_reading(recording, origin->event, &cursor, position);
    reader->survey->anomalies->unknown_readings += recorded == NO_ID;
    if (recorded == NO_ID) continue;
    CounterName name = {cursor.format & READ_ID ? cursor.id : origin->id, recording->events.items[recorded].id,
                        attr->inherit};
    TRY(map_intern(&reader->by_name, ((Key){name.kernel_id, name.event * 2 + name.is_inherited}), &reader->names, &id,
                   name));
    /* Exiting threads all have one id, so the previous value may be another thread's. */
    CounterValue value = {cursor.value, id, attr->inherit && origin->tid == EXITED_TID};
    TRY(buffer_append(&reader->readings, &value, sizeof value));
  }
  CounterTimes times = {cursor.format & READ_TIME_ENABLED ? cursor.time_enabled : NO_TIME,
                        cursor.format & READ_TIME_RUNNING ? cursor.time_running : NO_TIME};
  memcpy(reader->readings.items, &times, sizeof times);
  return builder_set_readings(reader->survey->import->builder, row, &reader->readings);
}

static int settle_sample(CounterReader *reader, Builder *builder, uint32_t row) {
  const Model *model = builder->model;
  uint16_t cpu = sample_cpu(model, row);
  Whereabouts at = {sample_file(model, row)->run, cpu == NO_CPU ? NO_ID : cpu, sample_context(model, row)->utid};
  size_t size = payloads_get(&model->samples.readings, row).left;
  for (size_t offset = sizeof(CounterTimes); offset < size; offset += sizeof(CounterValue)) {
    CounterValue *value = (CounterValue *)(builder_reopen(builder, readings, row) + offset);
    CounterName name = reader->names.items[value->counter];
    uint32_t id;
    at.per_thread = name.is_inherited && at.utid != NO_ID;
    TRY(name.kernel_id ? find_by_id(reader, at, name.event, name.kernel_id, &id)
                       : find_by_place(reader, at, name.event, &id));
    value->counter = model->counters.count + id;
  }
  return SQLITE_OK;
}

int counters_settle(CounterReader *reader, uint32_t first_row) {
  Builder *builder = reader->survey->import->builder;
  for (uint32_t row = first_row; reader->names.count && row < builder->model->samples.count; row++) {
    TRY(job_poll_at(builder->job, row));
    TRY(settle_sample(reader, builder, row));
  }
  for (uint32_t i = 0; i < reader->counters.count; i++)
    TRY(builder_append(builder, counters, reader->counters.items[i]));
  return SQLITE_OK;
}

void counter_reader_free(CounterReader *reader) {
  array_free(&reader->names);
  array_free(&reader->counters);
  map_free(&reader->by_name);
  map_free(&reader->by_key);
  array_free(&reader->readings);
}
