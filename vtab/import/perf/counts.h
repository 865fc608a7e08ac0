/* The records of perf stat record. They hold running totals, whose increases from round to round become Counts. */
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
  Bytes cpus; /* its own CPU map; empty if the file's holds */
  uint32_t highest_cpu;
  bool has_cpu_0, has_places; /* the second says that its records give places in the map rather than CPUs */
  bool was_opened, was_enabled, was_counted;
} CountedEvent;

/* Of one file. Start with only the first three set. */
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

/* For the records from THREAD_MAP to EVENT_UPDATE of a recording that `is_counting`. */
int counts_note(CountReader *reader, const Record *record, Job *job);

/* Adds findings for the events that the file has no value of. */
int counts_report(CountReader *reader);

void count_reader_free(CountReader *reader);
