/* Turns the counter values in samples into the model's readings, and finds the counter that each belongs to. */
#pragma once

#include "vtab/import/perf/survey.h"

/* What a sample says of one of its counters. */
typedef struct {
  uint64_t kernel_id; /* 0 if not recorded */
  uint32_t event;
  bool is_inherited;
} CounterName;

/* Start with only `survey` set. */
typedef struct {
  const Survey *survey;
  ARRAY(CounterName) names;
  ARRAY(Counter) counters; /* a later sample may show that one is not tied to its CPU or thread after all */
  Map by_name, by_key;
  Buffer readings;
} CounterReader;

/* Keeps the sample's readings. Until counters_settle, each value's `counter` is an index into `names`. */
int counters_read(CounterReader *reader, const Recording *recording, const Sample *sample, uint32_t row);

/* Adds the counters of the samples from `first_row` on to the model. Those samples must have their contexts. */
int counters_settle(CounterReader *reader, uint32_t first_row);

void counter_reader_free(CounterReader *reader);
