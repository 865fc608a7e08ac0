/* perf's syntax for event names, such as cycles:ppp, sched:sched_switch/call-graph=no/ and cpu_core/cycles/u. */
#pragma once

#include "vtab/base/string_pool.h"
#include "vtab/reader/attr.h"

/* Pooled, and "" where the name has no such part. */
typedef struct {
  const char *plain, *pmu, *modifiers;
} EventNameParts;

int event_name_split(Strings *strings, const char *name, const Attr *attr, EventNameParts *parts);

/* A name for an event that its file does not name. */
int event_name_from_attr(Strings *strings, const Attr *attr, const char **name);
