/* Recognises probes, the tracepoints at the start and the end of a system call, and reads their payloads. */
#pragma once

#include "vtab/model/model.h"

typedef enum { PROBE_NONE, PROBE_ENTER, PROBE_EXIT } ProbeSide;

typedef struct {
  ProbeSide side;
  const char *name;               /* the name of the only call that it sees, or NULL if it sees all */
  const TraceField *number, *ret; /* NULL if the format lacks them */
} Probe;

Probe probe_of(const Sampler *sampler);

/* Replaces the buffer's contents by the arguments of an entry as a JSON array, or by nothing if it lacks them. */
int probe_arguments(const Model *model, uint32_t sample, Buffer *json);
