/* The first pass over the records. A file holds them ring buffer by ring buffer, so a sample may precede the MMAP that
 * it needs; this pass keeps every change, and of each sample only its time and thread. */
#pragma once

#include "vtab/import/importer.h"
#include "vtab/import/perf/anomalies.h"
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
  uint32_t samples_before; /* in the survey, which settles ties */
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

/* How long each of a survey's lists is. */
typedef struct {
  uint32_t samples, sampled, changes, user_chains, cgroups;
} SurveyMark;

typedef struct {
  Recording *recording;
  SurveyMark start, end;
  int64_t first_ts, last_ts; /* of its samples; the first is above the last if none has a time */
  TaskChange kernel;         /* the first mapping of the kernel; its name is NULL if there is none */
  bool starts_workload;      /* perf launched its program in this file */
} SurveyedFile;

/* Of files that may continue each other. Start with only the first three set. */
typedef struct {
  const Import *import;
  const SymbolSources *sources;
  Anomalies *anomalies;
  ARRAY(SurveyedFile) files;
  ARRAY(int64_t) order; /* for each sample in file order: its time, or its predecessor's */
  IdArray sampled_ids;  /* the same: its index in `sampled` */
  ARRAY(Sampled) sampled;
  Map sampled_by_task; /* in the file at hand */
  Key last_task;
  int64_t last_time;
  bool awaits_kernel_sample; /* which shows that the kernel's symbols will be needed */
  ARRAY(OrderedChange) changes;
  ARRAY(UserChain) user_chains;
  Map user_chain_by_cookie;
  Arena user_chain_bytes;
  ARRAY(Cgroup) cgroups;
  ARRAY(Placement) placements;
  Map placement_by_id;
} Survey;

/* Adds a file. Its input must be open. */
int survey_file(Survey *survey, RecordReader *reader, Recording *recording);

/* Whether only some tasks were recorded, and not whole CPUs. */
bool survey_follows_tasks(const Survey *survey, const Recording *recording);

/* A cookie means something only within its run. */
static inline Key key_of_user_chain(uint32_t run, int32_t tid, uint64_t cookie) {
  return (Key){cookie ^ hash_mix(run), (uint32_t)tid};
}

void survey_free(Survey *survey);
