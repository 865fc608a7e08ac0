/* A recording's events and samplers in the model's terms. */
#pragma once

#include "vtab/import/perf/format/recording.h"
#include "vtab/model/builder/builder.h"

/* Sets each RecordedEvent's `id`. */
int events_describe(Recording *recording, Builder *builder);

/* What turns the event's counts into the model's unit. */
double event_scale(const RecordedEvent *event);

/* What the event's samples have in common, except for a tracepoint's format. */
Sampler event_sampler(const RecordedEvent *event);

/* Sets each RecordedEvent's `sampler`. Some files have their tracepoints' formats among the records, so this must
 * follow their reading. */
int events_find_samplers(Recording *recording, Builder *builder);
