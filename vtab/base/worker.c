#include "vtab/base/worker.h"

#include <signal.h>

#include "vtab/base/thread_stack.h"

/* Whether SQLite's allocator is safe on several threads. A SQLite that was built or configured for one thread has no
 * mutexes, or gives the same dummy for every mutex. */
static bool allocator_is_locked(void) {
  return sqlite3_threadsafe() &&
         sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_MEM) != sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_MAIN);
}

static void *run(void *pointer) {
  Worker *worker = pointer;
  worker->rc = worker->work(worker->context, &worker->job);
  return NULL;
}

bool worker_start(Worker *worker, int (*work)(void *context, Job *job), void *context) {
  *worker = (Worker){.work = work, .context = context};
  if (!allocator_is_locked()) return false;
  /* The host's signals must reach the host's threads. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, USUAL_STACK_SIZE);
  worker->is_running = !pthread_create(&worker->thread, &attributes, run, worker);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return worker->is_running;
}

int worker_finish(Worker *worker) {
  if (!worker->is_running) return SQLITE_OK;
  pthread_join(worker->thread, NULL);
  worker->is_running = false;
  sqlite3_free(worker->job.message);
  return worker->rc;
}

void worker_cancel(Worker *worker) { worker->job.is_cancelled = true; }
