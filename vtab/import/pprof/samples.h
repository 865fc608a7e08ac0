/* Adds a pprof file's samples to the model. A pprof sample has a value for each sample type, and each value that is not
 * zero becomes a row. */
#pragma once

#include "vtab/import/pprof/file.h"

/* `events` has the model's event for each sample type. */
int pprof_add_samples(PprofFile *file, uint32_t file_id, const uint32_t *events);
