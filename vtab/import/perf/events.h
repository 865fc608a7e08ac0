/* A recording's events and samplers in the model's terms. */
#pragma once

#include "vtab/import/perf/format/recording.h"
#include "vtab/model/builder/builder.h"

/* Sets each RecordedEvent's `id`. */
int events_describe(Recording *recording, Builder *builder);

/* Sets each RecordedEvent's `sampler` and `fields`. Some files have their tracepoints' formats among the records, so
 * this must follow the first pass. */
int events_find_samplers(Recording *recording, Builder *builder);
