/* A profile's drop_frames and keep_frames: patterns for functions that its writer wants left out of stacks. */
#pragma once

#include "vtab/base/regex.h"
#include "vtab/import/pprof/file.h"

/* Zero-initialise, and free whatever happens. */
typedef struct {
  Regex *drop, *keep; /* each may be NULL */
} Pruning;

int pruning_open(Pruning *pruning, PprofFile *file);
int pruning_drops(const Pruning *pruning, const char *name, bool *is_dropped, Job *job);
void pruning_free(Pruning *pruning);
