/* Spreads numbered chores over the threads that a job may use. The calling thread is one of them, and all others end
 * before the call returns. Chores may allocate, but must not use the connection.
 *
 * A chore has up to three steps. Only `work` runs beside the same step of other chores, so whatever hands out ids
 * belongs in `keep`, or after the call. The result is then the same for any number of threads. */
#pragma once

#include "vtab/base/job.h"

enum { MAX_THREADS = 16, SLOTS_PER_THREAD = 3, MAX_SLOTS = MAX_THREADS * SLOTS_PER_THREAD };

typedef struct {
  uint32_t number;
  uint32_t thread; /* below the job's `threads`; it picks the scratch space that no other step is using */
  uint32_t slot;   /* with `keep`, it picks the space that is this chore's own from its first step to its last */
  Job *job;
} Chore;

typedef int ChoreStep(void *context, const Chore *chore);

typedef struct {
  void *context;
  uint32_t count;  /* NO_ID where `take` finds the end */
  ChoreStep *take; /* may be NULL; one chore at a time, in order. It gives SQLITE_DONE if there is no such chore. */
  ChoreStep *work;
  ChoreStep *keep;       /* may be NULL; one chore at a time, in order, and on the calling thread */
  uint32_t most_threads; /* for a small input; 0 leaves it to the job */
} Chores;

/* The error is that of the first chore that fails, as it would be on one thread. */
int pool_run(Chores chores, Job *job);

/* How many threads to use if the user asks for `asked`, which is 0 for as many as the process has CPUs. */
uint32_t pool_size(uint32_t asked);
