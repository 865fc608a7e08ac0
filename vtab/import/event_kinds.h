/* The kernel's numbers for an event. Importers share them, so that one event is the same in every format. */
#pragma once

#include "vtab/model/events.h"

enum { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT, TYPE_HW_CACHE, TYPE_RAW, TYPE_BREAKPOINT };
enum { SOFTWARE_CPU_CLOCK, SOFTWARE_TASK_CLOCK, SOFTWARE_DUMMY = 9, SOFTWARE_BPF_OUTPUT = 10 };

/* What an event counts, in the terms of the kernel's perf_event_attr. */
typedef struct {
  uint32_t type;
  uint32_t exclusions; /* from the lowest bit: user, kernel, hypervisor, idle and host */
  uint64_t config, config1, config2;
} EventKind;

/* perf opens the dummy event only for its records of tasks and mappings. It takes no samples. */
static inline bool event_is_dummy(uint32_t type, uint64_t config) {
  return type == TYPE_SOFTWARE && config == SOFTWARE_DUMMY;
}

/* Makes perf's usual name for an event that its file does not name. */
int event_kind_name(Strings *strings, EventKind kind, const char **name);

/* Sets the type and the config from a plain name. False if the name is not one that every machine has. */
bool event_kind_find(const char *name, EventKind *kind);

/* Whether the event's periods are nanoseconds. A tracepoint's are only if its samples record them (`has_periods`). */
bool event_kind_counts_time(EventKind kind, const char *name, bool has_periods);

/* Sets the `identity` and the `variant` of an event that has its name. */
int event_kind_identify(Strings *strings, EventKind kind, Event *event);
