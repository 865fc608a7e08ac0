/* Finds the thread that a tid in a scheduler's payload means. Payloads have the tids of the root pid namespace, while
 * samples have those of perf's own namespace. */
#pragma once

#include "vtab/analysis/sched/threads.h"

enum { RECENT_TIDS = 1024 };

/* Start with only the first two fields set. Lookups must come in time order. */
typedef struct {
  Threads *threads;
  Strings *strings;
  bool is_in_namespace;
  Map local_tids; /* from a payload's tid to the tid that samples have */
  Map outsiders;  /* from a payload's tid to a thread that has no known tid in perf's namespace */
  struct {
    uint32_t tid_plus_one, utid;
  } recent[RECENT_TIDS]; /* a cache of the threads that have a name and are settled */
} PayloadTids;

typedef struct {
  const TraceField *tid, *name;
} TaskFields;

typedef struct {
  uint32_t utid;
  bool is_settled; /* the tid means this thread to the end of the recording */
} FoundThread;

/* Records that payloads use `tid` for the thread `utid`. */
int payload_tids_learn(PayloadTids *tids, int64_t tid, uint32_t utid);

/* The slow part of payload_thread. */
int payload_tids_look_up(PayloadTids *tids, int32_t tid, const TraceField *name, Bytes payload, int64_t ts,
                         FoundThread *found);

/* Adds the thread if it is new, and names it if it has no name. Its utid is NO_ID if the payload has no tid. */
static inline int payload_thread(PayloadTids *tids, TaskFields fields, Bytes payload, int64_t ts, FoundThread *found) {
  int64_t tid = trace_field_number(fields.tid, payload);
  *found = (FoundThread){NO_ID, true};
  if (tid < 0 || tid > INT32_MAX) return SQLITE_OK;
  if (tids->recent[tid % RECENT_TIDS].tid_plus_one != tid + 1)
    return payload_tids_look_up(tids, (int32_t)tid, fields.name, payload, ts, found);
  found->utid = tids->recent[tid % RECENT_TIDS].utid;
  return SQLITE_OK;
}

void payload_tids_free(PayloadTids *tids);
