/* Work on a second thread. It may allocate, but must not use the connection. */
#pragma once

#include <pthread.h>

#include "vtab/base/job.h"

/* Zero-initialise. */
typedef struct {
  pthread_t thread;
  bool is_running;
  int (*work)(void *context, Job *job);
  void *context;
  Job job;
  int rc;
} Worker;

/* Returns false if a thread cannot or must not be started. The caller then does the work itself. */
bool worker_start(Worker *worker, int (*work)(void *context, Job *job), void *context);

/* Waits for the work, if any was started, and gives its result without a message. */
int worker_finish(Worker *worker);

/* Makes job_poll fail on the worker's thread. The caller must still call worker_finish. */
void worker_cancel(Worker *worker);
