/* The second pass, which only samples with a copy of their stack need. It unwinds the copies, now that the samples have
 * their contexts and so their mappings. */
#pragma once

#include "vtab/base/pool.h"
#include "vtab/binary/unwind/unwinder.h"
#include "vtab/import/perf/format/records.h"
#include "vtab/import/perf/stack_store.h"

/* A sample that is to be unwound. The members after the first two are the result. */
typedef struct {
  const Record *record;
  uint32_t row;
  RawStack stack; /* its chain's `at` is not set, since the chains may move */
  int32_t tid;
  StackFlaws flaws;
  uint8_t error; /* an UnwindError */
} Unwound;

/* One thread's batch. */
typedef struct {
  RecordBatch batch;
  ARRAY(Unwound) samples;
  Buffer chains; /* theirs, one after another */
  Buffer hiperf_chain;
} UnwindingTray;

typedef struct {
  RecordReader *reader;
  StackStore *stacks;
  Unwinder unwinder;
  const Context *context; /* of the sample at hand */
  UnwindingTray trays[MAX_THREADS];

  /* Of the file at hand. */
  Recording *recording;
  uint32_t next_row, end_row;
} Unwinding;

void unwinding_init(Unwinding *unwinding, RecordReader *reader, StackStore *stacks, const SymbolSources *sources);

/* Gives the file's samples that still lack one their number in the store. Its input must be open. */
int unwinding_file(Unwinding *unwinding, const SurveyedFile *file);

void unwinding_free(Unwinding *unwinding);
