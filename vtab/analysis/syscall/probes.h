/* The tracepoints at the start and the end of a system call, and what their payloads hold. */
#pragma once

#include "vtab/model/model.h"

typedef enum { PROBE_NONE, PROBE_ENTER, PROBE_EXIT } ProbeSide;

typedef struct {
  ProbeSide side;
  const char *name;               /* of the one call that it sees, or NULL if it sees all */
  const TraceField *number, *ret; /* NULL if the format lacks them */
} Probe;

Probe probe_of(const Sampler *sampler);

/* The sample's sampler must have a format. */
static inline Bytes probe_payload(const Model *model, uint32_t sample) {
  Bytes payload = payloads_get(&model->samples.payloads, sample);
  payload.swap = sample_sampler(model, sample)->format->swap;
  return payload;
}

/* Replaces the buffer's contents by the arguments of an entry as a JSON array, or by nothing if it lacks them. */
int probe_arguments(const Model *model, uint32_t sample, Buffer *json);
