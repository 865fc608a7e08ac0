/* perf's syntax for event names, such as cycles:ppp, sched:sched_switch/call-graph=no/ and cpu_core/cycles/u. */
#pragma once

#include "vtab/base/string_pool.h"

/* Pooled, and "" where the name has no such part. */
typedef struct {
  const char *plain, *pmu, *modifiers;
} EventNameParts;

int event_name_split(Strings *strings, const char *name, bool is_tracepoint, EventNameParts *parts);
