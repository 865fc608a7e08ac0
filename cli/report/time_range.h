/* The range of time that --time chooses. */
#pragma once

#include <stdint.h>

#define OPEN_END (-1)

/* Nanoseconds from the recording's start, or OPEN_END. `from` is included and `to` is not. */
typedef struct {
  int64_t from, to;
} TimeRange;

/* Reads the value of --time, such as 1.5s-2s, 100ms- or -2s. NULL gives a range with both ends open. */
TimeRange time_range_parse(const char *text);
