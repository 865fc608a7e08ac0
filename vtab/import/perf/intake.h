/* The one pass over a file's records. Several threads read and parse batches of them. The calling thread takes those
 * in file order, appends the samples to the model and gives the other records to the survey.
 *
 * The samples are not finished yet. Until timeline_replay, `context` is a place in the survey's `sampled`, and `ts` is
 * the time that orders the sample. Until stack_store_settle, `callsite` is a number in the store, or NO_ID for a stack
 * that is still to be unwound. */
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

typedef struct {
  Origin origin;
  uint64_t period;
  const uint8_t *raw;
  Key stack; /* unless the plan rewrites it */
  uint32_t raw_size;
  uint8_t result, mode;
  bool is_sum;
} ScannedSample;

/* A batch on its way to the model. */
typedef struct {
  RecordBatch batch;
  ARRAY(ScannedSample) samples; /* for each record of that type */
  uint32_t parsed;
} Tray;

/* Start with only the first four set. */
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

static inline uint32_t intake_sampled(const Model *model, uint32_t row) {
  return *chunked_at(&model->samples.context, row);
}

/* Frees what only the reading needs. More files may follow. */
void intake_trim(Intake *intake);

void intake_free(Intake *intake);
