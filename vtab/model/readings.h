/* The counter values that were read with a sample. All are running totals. */
#pragma once

#include "vtab/base/bytes.h"

#define NO_TIME UINT64_MAX

/* A sample's readings are one CounterTimes, followed by a CounterValue for each counter. */
typedef struct {
  uint64_t enabled, running; /* or NO_TIME */
} CounterTimes;

typedef struct __attribute__((packed)) {
  uint64_t value;
  uint32_t counter; /* in Model.counters */
  bool is_restart;  /* the counter's previous value says nothing about this one */
} CounterValue;

/* Copies the next `size` bytes; false if there are not that many. */
static inline bool readings_take(Bytes *readings, void *into, size_t size) {
  if (!bytes_skip(readings, size)) return false;
  memcpy(into, readings->at - size, size);
  return true;
}
