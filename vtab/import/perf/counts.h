/* Reads the records of perf stat record. They hold running totals, which perf reads in rounds, one for each interval. A
 * counter's increase from one round to the next becomes a Count. */
#pragma once

#include "vtab/import/perf/anomalies.h"
#include "vtab/import/perf/format/record.h"

typedef struct {
  uint64_t value, enabled, running;
} CounterTotals;

/* An event on one CPU or thread. */
typedef struct {
  uint32_t event, cpu, tid;
  CounterTotals reported, latest;
  int64_t reported_at;
  bool is_pending; /* `latest` waits for the end of its round */
} CountedTrack;

typedef struct {
  Bytes cpus; /* the event's own CPU map; empty if the file's applies */
  uint32_t highest_cpu;
  bool has_cpu_0, has_places; /* `has_places`: its records give indexes into the map instead of CPUs */
  bool was_opened, was_enabled, was_counted;
} CountedEvent;

/* Reads one file's counts. Start with only `recording`, `builder` and `anomalies` set. */
typedef struct {
  Recording *recording;
  Builder *builder;
  Anomalies *anomalies;
  ARRAY(CountedEvent) events;
  ARRAY(CountedTrack) tracks;
  Map track_by_place;
  IdArray pending, tids;
  Bytes cpus;
  Arena maps;
  int64_t last_round;
  bool has_round, was_unscaled;
} CountReader;

/* Takes a record of a type from THREAD_MAP to EVENT_UPDATE, in a recording that `is_counting`. */
int counts_note(CountReader *reader, const Record *record, Job *job);

/* Adds findings for the events that the file has no value of. */
int counts_report(CountReader *reader);

void count_reader_free(CountReader *reader);
