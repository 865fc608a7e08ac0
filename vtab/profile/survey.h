/* The first pass over the records. A file holds them ring buffer by ring buffer, so a sample may precede the MMAP that
 * it needs; this pass keeps every change, and of each sample only its time and thread. */
#pragma once

#include "vtab/profile/profile.h"
#include "vtab/reader/sample.h"
#include "vtab/reader/task_change.h"

/* The ids that samples carry, which over time may belong to several threads. */
typedef struct {
  int32_t pid, tid;
  bool has_tid, has_time;
} Sampled;

typedef struct {
  TaskChange change;
  int64_t order;           /* its time, or its predecessor's */
  uint32_t samples_before; /* in the file, which settles ties */
} OrderedChange;

/* Zero-initialise to start empty. */
typedef struct {
  Profile *profile;
  ARRAY(int64_t) order; /* for each sample in file order: its time, or its predecessor's */
  IdArray sampled_ids;  /* the same: its index in `sampled` */
  ARRAY(Sampled) sampled;
  Map sampled_by_task;
  Key last_task;
  int64_t last_time;
  Binary kernel; /* once it is mapped, until a sample in it shows that its symbols are needed */
  ARRAY(OrderedChange) changes;
  ARRAY(Bytes) user_chains; /* that the kernel delivered after their samples */
  Map user_chain_by_cookie;
  Arena user_chain_bytes;
  Map skipped_by_reason;
} Survey;

int survey_run(Survey *survey, Profile *profile, Job *job);

/* The user frames that follow a chain ending in this cookie; empty if they never came. */
Bytes survey_user_chain(const Survey *survey, int32_t tid, uint64_t cookie);

void survey_free(Survey *survey);
