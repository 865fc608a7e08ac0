#include "vtab/base/pool.h"

#include <sched.h>
#include <time.h>

#include "vtab/base/worker.h"

enum { POLL_NS = 10 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

typedef struct Pool Pool;

/* One of the pool's threads. The first is the caller's, and has no worker. */
typedef struct {
  Pool *pool;
  Worker worker;
  Chore chore;
} PoolThread;

/* All but `chores` and `shortage` is guarded by `lock`. */
struct Pool {
  Chores chores;
  struct Shortage *shortage;
  pthread_mutex_t lock;
  pthread_cond_t for_caller, for_workers;
  PoolThread threads[MAX_THREADS];
  uint32_t size, slots, busy_workers;
  uint32_t next_taken, next_kept;
  uint32_t end; /* no chore from here on is wanted */
  bool is_taking, is_worked[MAX_SLOTS];
  int rc;
  char *message;
};

/* Notes that a chore failed, and cancels the later ones. Earlier chores go on, since the first error must win. */
static void fail(Pool *pool, uint32_t number, int rc, Job *job) {
  if (number < pool->end || !pool->rc) {
    sqlite3_free(pool->message);
    pool->message = job->message;
    job->message = NULL;
    pool->rc = rc;
    pool->end = MIN(number, pool->end);
  }
  sqlite3_free(job->message);
  job->message = NULL;
  for (uint32_t i = 1; i < pool->size; i++) {
    if (pool->threads[i].chore.number >= pool->end) worker_cancel(&pool->threads[i].worker);
  }
  pthread_cond_signal(&pool->for_caller);
  pthread_cond_broadcast(&pool->for_workers);
}

/* Only the caller's thread can see an interrupt, so it keeps looking while it waits. */
static void await_change(PoolThread *thread) {
  Pool *pool = thread->pool;
  if (thread->chore.thread) {
    pthread_cond_wait(&pool->for_workers, &pool->lock);
    return;
  }
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_sec += (until.tv_nsec + POLL_NS) / SECOND_NS;
  until.tv_nsec = (until.tv_nsec + POLL_NS) % SECOND_NS;
  int rc = pthread_cond_timedwait(&pool->for_caller, &pool->lock, &until) ? job_poll(thread->chore.job) : SQLITE_OK;
  if (rc) fail(pool, 0, rc, thread->chore.job);
}

/* Releases the lock while the step runs. */
static int run_step(PoolThread *thread, ChoreStep *step) {
  pthread_mutex_unlock(&thread->pool->lock);
  int rc = job_poll(thread->chore.job);
  if (!rc) rc = step(thread->pool->chores.context, &thread->chore);
  pthread_mutex_lock(&thread->pool->lock);
  return rc;
}

static void assign(PoolThread *thread, uint32_t number) {
  thread->chore.number = number;
  thread->chore.slot = number % thread->pool->slots;
}

static bool may_take(const Pool *pool) {
  return pool->next_taken < pool->end && !pool->is_taking &&
         (!pool->chores.keep || pool->next_taken - pool->next_kept < pool->slots);
}

static int take_chore(PoolThread *thread) {
  Pool *pool = thread->pool;
  assign(thread, pool->next_taken++);
  if (!pool->chores.take) return SQLITE_OK;
  pool->is_taking = true;
  int rc = run_step(thread, pool->chores.take);
  pool->is_taking = false;
  if (rc == SQLITE_DONE) pool->end = MIN(pool->end, thread->chore.number);
  if (may_take(pool) || rc) pthread_cond_broadcast(&pool->for_workers);
  pthread_cond_signal(&pool->for_caller);
  return rc;
}

static int work_on_chore(PoolThread *thread) {
  TRY(take_chore(thread));
  TRY(run_step(thread, thread->pool->chores.work));
  thread->pool->is_worked[thread->chore.slot] = true;
  if (thread->pool->chores.keep) pthread_cond_signal(&thread->pool->for_caller);
  return SQLITE_OK;
}

static bool has_unkept(const Pool *pool) { return pool->chores.keep && pool->next_kept < pool->end; }

/* Waking a thread is slow, so the workers rest until half of the slots are free. */
static int keep_chore(PoolThread *thread) {
  Pool *pool = thread->pool;
  assign(thread, pool->next_kept);
  TRY(run_step(thread, pool->chores.keep));
  pool->is_worked[thread->chore.slot] = false;
  if (pool->next_taken - ++pool->next_kept <= pool->slots / 2) pthread_cond_broadcast(&pool->for_workers);
  return SQLITE_OK;
}

static void do_chores(PoolThread *thread) {
  Pool *pool = thread->pool;
  bool is_caller = !thread->chore.thread;
  while (pool->next_taken < pool->end || (is_caller && (pool->busy_workers || has_unkept(pool)))) {
    int rc = SQLITE_OK;
    if (is_caller && has_unkept(pool) && pool->is_worked[pool->next_kept % pool->slots]) {
      rc = keep_chore(thread);
    } else if (may_take(pool)) {
      rc = work_on_chore(thread);
    } else {
      await_change(thread);
    }
    if (rc && rc != SQLITE_DONE)
      fail(pool, is_caller && rc == SQLITE_INTERRUPT ? 0 : thread->chore.number, rc, thread->chore.job);
  }
}

static int run_worker(void *context, Job *job) {
  PoolThread *thread = context;
  Pool *pool = thread->pool;
  job->shortage = pool->shortage;
  job->threads = 1;
  pthread_mutex_lock(&pool->lock);
  do_chores(thread);
  pool->busy_workers--;
  pthread_cond_broadcast(&pool->for_workers);
  pthread_cond_signal(&pool->for_caller);
  pthread_mutex_unlock(&pool->lock);
  return SQLITE_OK;
}

/* If the system refuses a thread, the others do its share. */
static void start_workers(Pool *pool, uint32_t size) {
  for (pool->size = 1; pool->size < size; pool->size++, pool->busy_workers++) {
    PoolThread *thread = &pool->threads[pool->size];
    *thread = (PoolThread){pool, .chore = {.thread = pool->size, .job = &thread->worker.job}};
    if (!worker_start(&thread->worker, run_worker, thread)) return;
  }
}

static void init_condition(pthread_cond_t *condition) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &attributes);
  pthread_condattr_destroy(&attributes);
}

int pool_run(Chores chores, Job *job) {
  uint32_t threads = job->threads;
  Pool pool = {chores, job->shortage, PTHREAD_MUTEX_INITIALIZER, .end = chores.count};
  init_condition(&pool.for_caller);
  init_condition(&pool.for_workers);
  pool.threads[0] = (PoolThread){&pool, .chore.job = job};
  job->threads = 1; /* a chore that calls pool_run itself gets no further threads */
  pthread_mutex_lock(&pool.lock);
  start_workers(&pool, MIN(MIN(threads, chores.count), chores.most_threads ? chores.most_threads : MAX_THREADS));
  pool.slots = pool.size > 1 ? pool.size * SLOTS_PER_THREAD : 1;
  do_chores(pool.threads);
  pthread_mutex_unlock(&pool.lock);
  for (uint32_t i = 1; i < pool.size; i++) worker_finish(&pool.threads[i].worker);
  pthread_cond_destroy(&pool.for_caller);
  pthread_cond_destroy(&pool.for_workers);
  pthread_mutex_destroy(&pool.lock);
  job->threads = threads;
  if (!pool.rc) return SQLITE_OK;
  sqlite3_free(job->message);
  job->message = pool.message;
  return pool.rc;
}

uint32_t pool_size(uint32_t asked) {
  cpu_set_t cpus;
  if (asked) return MIN(asked, MAX_THREADS);
  /* The call fails on a machine with more CPUs than the set holds. */
  return sched_getaffinity(0, sizeof cpus, &cpus) ? MAX_THREADS : MIN((uint32_t)CPU_COUNT(&cpus), MAX_THREADS);
}
