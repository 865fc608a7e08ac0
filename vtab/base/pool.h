/* Runs numbered pieces of work, called chores, on the threads that a job may use. The calling thread is one of them,
 * and all others end before the call returns. Chores may allocate, but must not use the connection.
 *
 * A chore has up to three steps: `take`, `work` and `keep`. Only `work` runs for several chores at once, so hand out
 * ids in `keep` or after the call. The result is then the same for any number of threads. */
#pragma once

#include "vtab/base/job.h"

enum { MAX_THREADS = 16, SLOTS_PER_THREAD = 3, MAX_SLOTS = MAX_THREADS * SLOTS_PER_THREAD };

typedef struct {
  uint32_t number;
  uint32_t thread; /* less than the job's `threads`; an index for scratch space that lasts for one step */
  uint32_t slot;   /* with `keep`, an index for space that this chore has to itself through all its steps */
  Job *job;
} Chore;

typedef int ChoreStep(void *context, const Chore *chore);

typedef struct {
  void *context;
  uint32_t count;  /* NO_ID if `take` decides when the chores end */
  ChoreStep *take; /* optional; runs for one chore at a time, in order; gives SQLITE_DONE at the end */
  ChoreStep *work;
  ChoreStep *keep;       /* optional; runs for one chore at a time, in order, on the calling thread */
  uint32_t most_threads; /* a lower limit than the job's, for a small input; or 0 */
} Chores;

/* The error is that of the first chore that fails, as it would be on one thread. */
int pool_run(Chores chores, Job *job);

/* How many threads to use when the user asks for `asked`. 0 asks for one on each CPU that the process may use. */
uint32_t pool_size(uint32_t asked);
