/* The kernel's software events that analyses treat specially. */
#pragma once

#include "vtab/model/events.h"

/* The values of perf_event_attr.config. */
typedef enum { SOFTWARE_PAGE_FAULTS = 2, SOFTWARE_CONTEXT_SWITCHES = 3, SOFTWARE_BPF_OUTPUT = 10 } SoftwareEvent;

static inline bool event_is_software(const Event *event, SoftwareEvent which) {
  enum { SOFTWARE_TYPE = 1 };
  return event->type == SOFTWARE_TYPE && event->config == which;
}
