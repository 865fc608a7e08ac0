/* Loads and stores by the cache line and process that they fell in. */
#pragma once

#include "vtab/analysis/selection.h"
#include "vtab/model/model.h"

typedef struct {
  uint64_t address;
  uint32_t upid;
  uint32_t sample; /* the first sample at the lowest address that was touched */
  uint32_t loads, stores, local_hitm, remote_hitm, peer;
  uint32_t threads, cpus;
  uint64_t offsets; /* a bit for each byte offset that was touched */
  Weight latency;   /* of the loads */
} CacheLine;

/* Zero-initialise to start empty. */
typedef struct {
  CHUNKED(CacheLine) list;
  KeyedColumn order; /* indexes into `list`, most contended first */
} CacheLines;

/* A NULL selection means all samples. A selection's weights are ignored. */
int cache_lines_build(CacheLines *lines, const Model *model, const Selection *selection, Job *job);
void cache_lines_free(CacheLines *lines);
