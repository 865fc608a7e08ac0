/* The counter values of saved samples. */
#pragma once

#include "vtab/import/saved/scan.h"
#include "vtab/model/readings.h"

/* A row of perf_script: an event that rose at the sample, and by how much. */
typedef struct {
  uint32_t event;
  uint64_t period;
} Rise;

typedef ARRAY(Rise) Rises;

typedef struct {
  uint64_t value;
  double stored;
  uint64_t time_enabled, time_running;
} CounterSoFar;

/* Zero-initialise. */
typedef struct {
  Scan values, slices;
  ARRAY(CounterSoFar) counters;
  Buffer readings;
} ReadingScan;

int readings_open(ReadingScan *scan, Restorer *restorer);

/* Call this for each of the file's samples in turn. `number` is the sample's id in the file. */
int readings_restore(ReadingScan *scan, uint32_t number, uint32_t event, const Rises *rises);

void readings_close(ReadingScan *scan);
