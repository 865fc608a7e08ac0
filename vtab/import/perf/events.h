/* Adds a recording's events and samplers to the model. */
#pragma once

#include "vtab/import/perf/format/recording.h"
#include "vtab/model/builder/builder.h"

/* Adds the events, and sets each RecordedEvent's `id`. */
int events_describe(Recording *recording, Builder *builder);

/* The factor that converts the event's counts to the model's unit. */
double event_scale(const RecordedEvent *event);

/* What the event's samples have in common, except for a tracepoint's format. */
Sampler event_sampler(const RecordedEvent *event);

/* Sets each RecordedEvent's `sampler`. Call this after reading the records, since some files have their tracepoints'
 * formats among those. */
int events_find_samplers(Recording *recording, Builder *builder);
