/* Decides which of a process's mappings hold code that its runtime (such as a JIT) made or moved, and which process's
 * perf map, /tmp/perf-PID.map, names that code. */
#pragma once

#include "vtab/import/perf/format/task_change.h"
#include "vtab/import/perf/moved_code.h"
#include "vtab/model/builder/builder.h"

/* The runtimes of one run's processes. */
typedef struct {
  Builder *builder;
  const SymbolSources *sources;
  uint32_t run;
  const Host *host;
  MovedCode moved;
  ARRAY(struct Runtime) processes;
  Map process_by_upid;
  Map has_map, has_dump; /* by pid */
} Runtimes;

void runtimes_begin(Runtimes *runtimes, Builder *builder, const SymbolSources *sources, uint32_t run);

/* Call this for each of the run's changes before any is applied. It notes which processes will map a jitdump. */
int runtimes_foresee(Runtimes *runtimes, const TaskChange *change);

/* Whether the mapping has no file behind it. */
bool change_maps_memory(const TaskChange *change);

/* Maps memory for which change_maps_memory holds. */
int runtimes_map_memory(Runtimes *runtimes, const TaskChange *change, Mapping mapping);

/* Maps a file, or the vdso. */
int runtimes_map_file(Runtimes *runtimes, const TaskChange *change, Binary binary, Mapping mapping);

/* Follows a fork or an exec that the builder has just been told of. */
int runtimes_follow(Runtimes *runtimes, const TaskChange *change);

void runtimes_free(Runtimes *runtimes);
