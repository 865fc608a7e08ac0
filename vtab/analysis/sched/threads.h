/* All threads of a profile, and a lookup of the thread that had a tid at a given time. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/model/model.h"

typedef struct {
  ARRAY(Thread) list;  /* the model's, and then those that only the scheduler's events name */
  ARRAY(Keyed) owners; /* threads by tid, each tid's in the order in which they took it */
  int64_t *since;      /* for each owner, when it took the tid; this never falls within one tid */
  Map last_owner;      /* from a tid to the place of its last owner in `owners` */
  Map unrecorded;      /* from a tid to a thread that had it before all of `owners` */
} Threads;

/* The caller frees them whatever happens. */
int threads_init(Threads *threads, const Model *model);
void threads_free(Threads *threads);

/* NO_ID if no thread had the tid. Samples can follow a thread's exit, so it keeps its tid until another takes it. */
uint32_t thread_at(const Threads *threads, int32_t tid, int64_t ts);

/* Like thread_at, but adds an unrecorded thread if no thread had the tid. */
int threads_find_or_add(Threads *threads, int32_t tid, int64_t ts, uint32_t *utid);

/* Whether thread_at gives the same thread for the tid at all times from `ts` on. */
bool tid_is_settled(const Threads *threads, int32_t tid, int64_t ts);

/* Adds a thread that no record introduced. It holds the tid until the first known owner takes it, unless it is an
 * outsider: a thread whose tid belongs to another pid namespace. */
int threads_add_unrecorded(Threads *threads, int32_t tid, bool is_outsider, uint32_t *utid);
