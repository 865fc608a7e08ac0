/* Turns the counter values in samples into the model's readings, and finds the counter that each belongs to. */
#pragma once

#include "vtab/import/perf/survey.h"

/* Start with only `survey` set. */
typedef struct {
  const Survey *survey;
  ARRAY(Counter) counters; /* a later sample may show that one is not tied to its CPU or thread after all */
  Map by_key;
  Buffer readings;
} CounterReader;

int counters_read(CounterReader *reader, const Recording *recording, const Sample *sample, uint32_t row);

/* Adds the counters to the model. */
int counters_finish(CounterReader *reader);

void counter_reader_free(CounterReader *reader);
