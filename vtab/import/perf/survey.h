/* What the one pass over the records finds beside the samples. A file holds them ring buffer by ring buffer, so a
 * sample may precede the MMAP that it needs. The changes are therefore kept here until all can be put in order. */
#pragma once

#include "vtab/import/importer.h"
#include "vtab/import/perf/anomalies.h"
#include "vtab/import/perf/counts.h"
#include "vtab/import/perf/format/sample.h"
#include "vtab/import/perf/format/task_change.h"

/* The ids that one file's samples carry, which over time may belong to several threads. */
typedef struct {
  int32_t pid, tid;
  uint32_t file;
  bool has_tid, has_time;
  bool may_be_swapped; /* some versions of perf record --off-cpu write the tid in the pid's place */
} Sampled;

typedef struct {
  TaskChange change;
  Recording *recording;
  int64_t order;           /* its time, or its predecessor's */
  uint32_t samples_before; /* in file order, which settles ties */
} OrderedChange;

/* The user frames of a sample, which the kernel delivered after it. */
typedef struct {
  uint64_t cookie;
  int32_t tid;
  Bytes chain;
} UserChain;

/* Where the counter with a certain id was opened. */
typedef struct {
  uint32_t cpu; /* NO_ID for any */
  int32_t tid;  /* negative for any */
} Placement;

/* How long each of a survey's lists is, and how many samples the model has. */
typedef struct {
  uint32_t samples, sampled, changes, user_chains, cgroups;
} SurveyMark;

typedef struct {
  Recording *recording;
  SurveyMark start, end;
  int64_t first_ts, last_ts; /* of its samples; the first is above the last if none has a time */
  TaskChange kernel;         /* the first mapping of the kernel; its name is NULL if there is none */
  bool starts_workload;      /* perf launched its program in this file */
  bool has_kernel_samples, needs_unwinding;
} SurveyedFile;

/* Of files that may continue each other. Start with only the first three set. */
typedef struct {
  const Import *import;
  const SymbolSources *sources;
  Anomalies *anomalies;
  ARRAY(SurveyedFile) files;
  ARRAY(Sampled) sampled;
  Map sampled_by_task; /* in the file at hand */
  int64_t last_time;
  uint32_t next_row; /* of the sample after the record at hand */
  ARRAY(OrderedChange) changes;
  ARRAY(UserChain) user_chains;
  Map user_chain_by_cookie;
  Arena user_chain_bytes;
  ARRAY(Cgroup) cgroups;
  ARRAY(Placement) placements;
  Map placement_by_id;
  CountReader counts;  /* of the file at hand */
  Map last_row_by_cpu; /* among the samples before `rows_seen`, which only a loss moves on */
  uint32_t rows_seen;
} Survey;

/* A file's records are given between these two. */
int survey_begin_file(Survey *survey, Recording *recording);
int survey_end_file(Survey *survey);

static inline SurveyedFile *survey_file_at_hand(const Survey *survey) { return array_last(&survey->files); }

/* For a record that is no sample. `next_row` is that of the sample after it. */
int survey_note(Survey *survey, const Record *record, uint32_t next_row, Job *job);

/* For a record that did not parse. */
int survey_skip(Survey *survey, ParseResult result, const Record *record, Job *job);

/* A record without a time takes its predecessor's. */
static inline int64_t survey_order_of(Survey *survey, int64_t time) {
  if (time != NO_VALUE) survey->last_time = time;
  return survey->last_time;
}

/* Sets *id to its place in `sampled`. */
int survey_find_sampled(Survey *survey, const Origin *origin, uint32_t *id);

/* Whether only some tasks were recorded, and not whole CPUs. */
bool survey_follows_tasks(const Survey *survey, const Recording *recording);

/* A cookie means something only within its run. */
static inline Key key_of_user_chain(uint32_t run, int32_t tid, uint64_t cookie) {
  return (Key){cookie ^ hash_mix(run), (uint32_t)tid};
}

void survey_free(Survey *survey);
