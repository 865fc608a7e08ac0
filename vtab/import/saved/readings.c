#include "vtab/import/saved/readings.h"

static int restore_counter(Scan *row, void *context) {
  ReadingScan *scan = context;
  Restorer *restorer = row->restorer;
  Counter counter = {scan_event(row, 1), scan_optional_id(row, 2, (IdSpan){0, NO_ID}),
                     scan_optional_id(row, 3, restorer->threads)};
  TRY(scan_count(row, &restorer->counters));
  TRY(array_push(&scan->counters, (CounterSoFar){0}));
  return builder_append(restorer->builder, counters, counter);
}

int readings_open(ReadingScan *scan, Restorer *restorer) {
  restorer->counters.first = restorer->builder->model->counters.count;
  TRY(scan_all(restorer, "SELECT id, event_id, cpu, utid FROM @perf_counter_track ORDER BY id", restore_counter, scan));
  /* The states of CPUs are worked out again from their samples. */
  TRY(scan_open(&scan->values, restorer,
                saved_file_has(restorer->file, "perf_cpu_counter_track", "type")
                    ? "SELECT sample_id, track_id, value FROM @counter WHERE track_id IS NULL OR track_id NOT IN "
                      "(SELECT id FROM @perf_cpu_counter_track WHERE type GLOB 'cpu_*') ORDER BY id"
                    : "SELECT sample_id, track_id, value FROM @counter ORDER BY id"));
  return scan_open(&scan->slices, restorer,
                   "SELECT sample_id, time_enabled, time_running FROM @perf_sample_counters ORDER BY rowid");
}

void readings_close(ReadingScan *scan) {
  scan_close(&scan->values);
  scan_close(&scan->slices);
  array_free(&scan->counters);
  array_free(&scan->readings);
}

static CounterSoFar *so_far(const ReadingScan *scan, uint32_t counter) {
  return &scan->counters.items[counter - scan->values.restorer->counters.first];
}

/* The counter's next running total. It is summed from the rises, which are exact, since stored totals are REALs and
 * lose bits above 53. A total that changed without a rise either fell or came from an exiting thread. `rise` may be
 * NULL. */
static CounterValue next_value(const ReadingScan *scan, uint32_t counter, const Rise *rise) {
  const Model *model = scan->values.restorer->builder->model;
  uint32_t utid = model->counters.items[counter].utid;
  CounterSoFar *known = so_far(scan, counter);
  sqlite3_value *stored = scan_value(&scan->values, 2);
  bool has_changed = sqlite3_value_double(stored) != known->stored;
  known->value = rise ? known->value + rise->period : has_changed ? value_bits(stored) : known->value;
  known->stored = sqlite3_value_double(stored);
  bool is_exiting = utid != NO_ID && model->threads.items[utid].tid == EXITED_TID;
  return (CounterValue){known->value, counter, !rise && (has_changed || is_exiting)};
}

static uint64_t next_time(const Scan *slices, int column, uint64_t *total) {
  int64_t increase = scan_number_or(slices, column, NO_VALUE);
  return increase == NO_VALUE ? NO_TIME : (*total += (uint64_t)increase);
}

/* Appends the sample's values. Sets *instance to the counter of the sample's own event, or else to its first
 * counter. */
static int read_values(ReadingScan *scan, uint32_t number, uint32_t event, const Rises *rises, uint32_t *instance) {
  Restorer *restorer = scan->values.restorer;
  const Counter *counters = restorer->builder->model->counters.items;
  for (uint32_t used = 0; scan_is_at(&scan->values, number);) {
    uint32_t counter = scan_id(&scan->values, 1, restorer->counters);
    TRY(restorer->fault);
    bool has_risen = used < rises->count && rises->items[used].event == counters[counter].event;
    CounterValue value = next_value(scan, counter, has_risen ? &rises->items[used++] : NULL);
    if (*instance == NO_ID || (counters[counter].event == event && counters[*instance].event != event))
      *instance = counter;
    TRY(buffer_append(&scan->readings, &value, sizeof value));
    TRY(scan_next(&scan->values));
  }
  return SQLITE_OK;
}

int readings_restore(ReadingScan *scan, uint32_t number, uint32_t event, const Rises *rises) {
  Restorer *restorer = scan->values.restorer;
  CounterTimes times = {NO_TIME, NO_TIME};
  uint32_t instance = NO_ID;
  scan->readings.count = 0;
  TRY(buffer_append(&scan->readings, &times, sizeof times));
  TRY(read_values(scan, number, event, rises, &instance));
  if (instance != NO_ID) {
    /* A sample without a row in perf_sample_counters read no counters. Its one value is only a running sum of
     * periods. */
    if (!scan_is_at(&scan->slices, number)) return SQLITE_OK;
    times.enabled = next_time(&scan->slices, 1, &so_far(scan, instance)->time_enabled);
    times.running = next_time(&scan->slices, 2, &so_far(scan, instance)->time_running);
    memcpy(scan->readings.items, &times, sizeof times);
    TRY(scan_next(&scan->slices));
  }
  return builder_set_readings(restorer->builder, restorer->samples.first + number, &scan->readings);
}
