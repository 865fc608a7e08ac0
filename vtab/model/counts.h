/* The rows of perf_stat. */
#pragma once

#include "vtab/base/base.h"

/* What one counter counted in one interval, without samples. Numbers that are not known are NO_VALUE. */
typedef struct {
  uint32_t event, file;
  uint32_t cpu, tid; /* NO_ID for any */
  int64_t ts, dur;   /* since counting began */
  double value;      /* corrected for multiplexing, and in the event's unit; NaN if it was not counted */
  int64_t raw_value, time_enabled, time_running;
} Count;
