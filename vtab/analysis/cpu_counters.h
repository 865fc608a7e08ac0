/* Each CPU's frequency and idle state, as the tracepoints power:cpu_frequency and power:cpu_idle set them. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/model/model.h"

typedef struct {
  const char *tracepoint;
  const char *name, *type, *unit; /* as Perfetto names them */
} CpuCounterKind;

typedef struct {
  const CpuCounterKind *kind;
  uint32_t cpu; /* the CPU that changed, which need not be the one that took the sample */
} CpuTrack;

typedef struct {
  uint32_t sample, track, value;
} CpuReading;

/* Tracks are in the order of their first readings, and readings are in the order of their samples. */
typedef struct {
  ARRAY(CpuTrack) tracks;
  CHUNKED(CpuReading) readings;
} CpuCounters;

/* Fills a zeroed struct, which the caller frees whatever happens. */
int cpu_counters_build(CpuCounters *counters, const Model *model, Job *job);
void cpu_counters_free(CpuCounters *counters);
