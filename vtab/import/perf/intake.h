/* The first pass over a file's records, and for most files the only one. Several threads read and parse batches of
 * records. The calling thread takes the batches in file order, appends the samples to the model, and gives the other
 * records to the survey.
 *
 * The samples are not finished yet. Until timeline_replay, `context` is an index into the survey's `sampled`, and `ts`
 * is the time by which the sample is ordered. Until stack_store_settle, `callsite` is a stack's number in the store, or
 * NO_ID for a stack that is still to be unwound. */
#pragma once

#include "vtab/base/pool.h"
#include "vtab/import/perf/branches.h"
#include "vtab/import/perf/counters.h"
#include "vtab/import/perf/format/records.h"
#include "vtab/import/perf/stack_store.h"

/* What to do with the samples of one event. */
typedef struct {
  const RecordedEvent *event;
  RawStack form; /* what their stacks have in common */
  FieldSet fields;
  bool has_details;    /* they have more than a ScannedSample holds */
  bool rewrites_chain; /* the recorded chain may not be the one to keep */
} SamplePlan;

/* The fields that most samples need, which any thread may parse ahead of the appending. */
typedef struct {
  Origin origin;
  uint64_t period;
  const uint8_t *raw;
  Key stack; /* the stack's key, unless the plan `rewrites_chain` */
  uint32_t raw_size;
  uint8_t result, mode;
  bool is_sum;
} ScannedSample;

/* A batch on its way to the model. */
typedef struct {
  RecordBatch batch;
  ARRAY(ScannedSample) samples; /* one for each SAMPLE record of the batch */
  uint32_t parsed;
} Tray;

/* Start with only `survey`, `reader`, `stacks` and `counters` set. */
typedef struct {
  Survey *survey;
  RecordReader *reader;
  StackStore *stacks;
  CounterReader *counters;
  BranchReader branches;
  Buffer hiperf_chain, open_calls;
  Tray trays[MAX_SLOTS];

  /* Of the file at hand. */
  Recording *recording;
  ARRAY(SamplePlan) plans;
} Intake;

/* Adds a file. Its input must be open. */
int intake_file(Intake *intake, Recording *recording);

/* An unfinished sample's index into the survey's `sampled`. */
static inline uint32_t intake_sampled(const Model *model, uint32_t row) {
  return *chunked_at(&model->samples.context, row);
}

/* Frees what only the reading needs. More files may follow. */
void intake_trim(Intake *intake);

void intake_free(Intake *intake);
