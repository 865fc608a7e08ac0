/* The survey is all that the first pass finds apart from samples, above all the changes: forks, exits, renames and
 * mappings. A file holds its records ring buffer by ring buffer, so a sample may come before the MMAP that it needs.
 * The changes are therefore kept here until everything can be put in time order. */
#pragma once

#include "vtab/import/importer.h"
#include "vtab/import/perf/anomalies.h"
#include "vtab/import/perf/counts.h"
#include "vtab/import/perf/format/sample.h"
#include "vtab/import/perf/format/task_change.h"

/* A pid and tid that one file's samples carry. Over time they may belong to several threads. */
typedef struct {
  int32_t pid, tid;
  uint32_t file;
  bool has_tid, has_time;
  bool may_be_swapped; /* some versions of perf record --off-cpu write the tid in the pid's place */
} Sampled;

typedef struct {
  TaskChange change;
  Recording *recording;
  int64_t order;           /* its time, or if it has none, that of the record before */
  uint32_t samples_before; /* how many samples precede it in the files, which breaks ties */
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

/* The survey of one family of files; see runs.h. Start with only `import`, `sources` and `anomalies` set. */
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
  Map last_row_by_cpu; /* each CPU's last sample before `rows_seen`; updated only at a loss */
  uint32_t rows_seen;
} Survey;

/* Call these two before and after a file's records. */
int survey_begin_file(Survey *survey, Recording *recording);
int survey_end_file(Survey *survey);

static inline SurveyedFile *survey_file_at_hand(const Survey *survey) { return array_last(&survey->files); }

/* Takes a record other than a sample. `next_row` is the id of the sample that follows it. */
int survey_note(Survey *survey, const Record *record, uint32_t next_row, Job *job);

/* Counts or reports a record that could not be parsed. */
int survey_skip(Survey *survey, ParseResult result, const Record *record, Job *job);

/* The time by which a record is ordered. A record without a time takes that of the record before. */
static inline int64_t survey_order_of(Survey *survey, int64_t time) {
  if (time != NO_VALUE) survey->last_time = time;
  return survey->last_time;
}

/* Sets *id to the index in `sampled` of the origin's pid and tid. */
int survey_find_sampled(Survey *survey, const Origin *origin, uint32_t *id);

/* Whether only some tasks were recorded, and not whole CPUs. */
bool survey_follows_tasks(const Survey *survey, const Recording *recording);

/* A cookie means something only within its run. */
static inline Key key_of_user_chain(uint32_t run, int32_t tid, uint64_t cookie) {
  return (Key){cookie ^ hash_mix(run), (uint32_t)tid};
}

void survey_free(Survey *survey);
