/* The second pass, which only samples with a copy of their stack need. It unwinds the copies, now that the samples have
 * their contexts and so their mappings. */
#pragma once

#include "vtab/base/pool.h"
#include "vtab/binary/unwind/unwinder.h"
#include "vtab/import/perf/format/records.h"
#include "vtab/import/perf/stack_placer.h"
#include "vtab/import/perf/stack_store.h"
#include "vtab/import/perf/user_code.h"

/* A sample that is to be unwound. The members after `row` are the result. */
typedef struct {
  const Record *record;
  uint32_t row;
  RawStack stack; /* its chain's `at` is not set, since the chains may move */
  StackFlaws flaws;
  uint8_t error; /* an UnwindError */
} Unwound;

/* A batch on its way to the model. It is aligned so that no two trays share a cache line. */
typedef struct {
  _Alignas(64) RecordBatch batch;
  uint32_t first_row, end_row; /* of all its samples */
  ARRAY(Unwound) samples;
  Buffer chains; /* the samples' unwound chains, one after another */
} UnwindingTray;

/* What one thread has learnt of the code. */
typedef struct {
  _Alignas(64) Unwinder unwinder;
  UserCode code;
  Buffer hiperf_chain;
} UnwindingThread;

typedef struct {
  UnwindingTray trays[MAX_SLOTS];
  UnwindingThread threads[MAX_THREADS];
  RecordReader *reader;
  StackStore *stacks;
  const SymbolSources *sources;
  StackPlacer placer;
  Model view; /* what the threads read while the calling thread adds to the model; see user_code.h */
  UnwindStore binaries;
  Strings strings; /* `binaries` has its own strings and notes, since any thread may open a binary */
  FileNotes notes;

  /* Of the file at hand. */
  const Survey *survey;
  Recording *recording;
  uint32_t next_row, end_row;
} Unwinding;

void unwinding_init(Unwinding *unwinding, RecordReader *reader, StackStore *stacks, const SymbolSources *sources);

/* Unwinds the file's samples that still lack a stack, and settles all of them meanwhile. Its input must be open. */
int unwinding_file(Unwinding *unwinding, const Survey *survey, const SurveyedFile *file);

/* Moves the problems that were met while opening `binaries` to the notes of `sources`. */
int unwinding_hand_over_notes(Unwinding *unwinding);

void unwinding_free(Unwinding *unwinding);
