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

/* False if no thread can or may be started, which leaves the work to the caller. */
bool worker_start(Worker *worker, int (*work)(void *context, Job *job), void *context);

/* Waits for the work, if any was started, and gives its result without a message. */
int worker_finish(Worker *worker);

/* Makes its job_poll fail. worker_finish must follow. */
void worker_cancel(Worker *worker);
