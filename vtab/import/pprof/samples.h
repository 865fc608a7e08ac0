/* Makes a row of each value of a sample that is not zero. */
#pragma once

#include "vtab/import/pprof/file.h"

/* `events` has the model's event for each sample type. */
int pprof_add_samples(PprofFile *file, uint32_t file_id, const uint32_t *events);
