#include "vtab/analysis/sched/critical_path.h"

int states_by_thread_build(StatesByThread *states, const Model *model, const Scheduling *scheduling, Job *job) {
  const Schedule *schedule = scheduling->schedule;
  uint32_t thread_count = scheduling->threads.list.count;
  *states = (StatesByThread){schedule, items_new(schedule->states.count, sizeof(uint32_t)),
                             items_new_filled(thread_count + 2, sizeof(uint32_t), 0), &scheduling->threads};
  if (!states->ids || !states->first) return SQLITE_NOMEM;
  /* This is a counting sort. The counts are shifted by one extra place, so that after `ids` is filled, first[utid] is
   * the thread's start. */
  uint32_t *first = states->first;
  for (uint32_t i = 0; i < schedule->states.count; i++) first[chunked_at(&schedule->states, i)->utid + 2]++;
  for (uint32_t utid = 0; utid < thread_count; utid++) first[utid + 2] += first[utid + 1];
  for (uint32_t i = 0; i < schedule->states.count; i++)
    states->ids[first[chunked_at(&schedule->states, i)->utid + 1]++] = i;
  TRY(job_poll(job));
  return child_exits_find(&states->exits, model, scheduling, job);
}

void states_by_thread_free(StatesByThread *states) {
  sqlite3_free(states->ids);
  sqlite3_free(states->first);
  array_free(&states->exits);
  *states = (StatesByThread){0};
}

/* A stretch of time to explain by one thread's states. */
typedef struct {
  int64_t start, end;
  const uint32_t *first, *next, *last; /* the thread's states; `next` is the first that may reach past `start` */
  uint32_t sleeper; /* the state that waits for this thread, which gets any time that is unexplained; or NO_ID */
  uint32_t wakeup;  /* the state whose wake-up led here. Only earlier ones are followed, so every walk ends. */
} Stretch;

typedef struct {
  const StatesByThread *by_thread;
  ARRAY(Stretch) stack;
  Pieces *pieces;
} Walk;

static const ThreadState *state_at(const Walk *walk, uint32_t id) {
  return chunked_at(&walk->by_thread->schedule->states, id);
}

static int push(Walk *walk, uint32_t utid, Stretch stretch) {
  const uint32_t *ids = walk->by_thread->ids;
  stretch.next = stretch.first = ids + walk->by_thread->first[utid];
  stretch.last = ids + walk->by_thread->first[utid + 1];
  for (const uint32_t *high = stretch.last; high - stretch.next > 1;) {
    const uint32_t *middle = stretch.next + (high - stretch.next) / 2;
    *(state_at(walk, *middle)->period.start <= stretch.start ? &stretch.next : &high) = middle;
  }
  return array_push(&walk->stack, stretch);
}

static int emit(Walk *walk, int64_t start, int64_t end, uint32_t state) {
  if (state == NO_ID) return SQLITE_OK;
  Piece *last = walk->pieces->count ? chunked_last(walk->pieces) : NULL;
  if (!last || last->state != state || last->ts + last->dur != start)
    return chunked_push(walk->pieces, (Piece){start, end - start, state});
  last->dur = end - last->ts;
  return SQLITE_OK;
}

/* Passes [start, end) on to the thread that woke the state `woken`. Without such a waker, the time goes to the state
 * `keeper`. */
static int pass_on(Walk *walk, const Stretch *from, int64_t start, int64_t end, uint32_t woken, uint32_t keeper) {
  const ThreadState *state = woken < from->wakeup ? state_at(walk, woken) : NULL;
  bool has_waker = state && state->waker != NO_ID && state->waker != IDLE_TASK && state->in_interrupt != 1;
  return has_waker ? push(walk, state->waker, (Stretch){start, end, .sleeper = keeper, woken})
                   : emit(walk, start, end, keeper);
}

/* If the state `woken` has no recorded waker, gives the child's exit that probably ended the sleep before it; otherwise
 * NULL. */
static const ChildExit *inferred_waker(const Walk *walk, const Stretch *from, const ThreadState *sleep,
                                       uint32_t woken) {
  if (woken >= from->wakeup || state_at(walk, woken)->waker != NO_ID) return NULL;
  const StatesByThread *by_thread = walk->by_thread;
  return child_exit_ending(&by_thread->exits, by_thread->threads->list.items[sleep->utid].upid, sleep->period);
}

/* Explains the first part of the innermost stretch. */
static int step(Walk *walk) {
  Stretch *stretch = array_last(&walk->stack);
  int64_t start = stretch->start;
  const uint32_t *at = stretch->next;
  const ThreadState *state = at == stretch->last ? NULL : state_at(walk, *at);
  if (!state || start < state->period.start) {
    int64_t end = stretch->start = state ? MIN(state->period.start, stretch->end) : stretch->end;
    bool is_unborn = state && at == stretch->first && state->is_creation && stretch->sleeper != NO_ID;
    return pass_on(walk, stretch, start, end, is_unborn ? *at : NO_ID, stretch->sleeper);
  }
  stretch->next++;
  StateKind kind = state_kind(walk->by_thread->schedule, state);
  if (state->period.end <= start || kind == STATE_DEAD) return SQLITE_OK;
  int64_t end = stretch->start = MIN(state->period.end, stretch->end);
  bool was_woken =
      kind == STATE_BLOCKED && state->period.has_ended && at + 1 < stretch->last && !state_at(walk, at[1])->is_creation;
  uint32_t woken = was_woken ? at[1] : NO_ID;
  const ChildExit *child = inferred_waker(walk, stretch, state, woken);
  return child ? push(walk, child->utid, (Stretch){start, end, .sleeper = *at, woken})
               : pass_on(walk, stretch, start, end, woken, *at);
}

int critical_path(const StatesByThread *states, uint32_t utid, int64_t start, int64_t end, Pieces *pieces, Job *job) {
  Walk walk = {states, .pieces = pieces};
  int rc = push(&walk, utid, (Stretch){start, end, .sleeper = NO_ID, NO_ID});
  for (uint64_t steps = 0; !rc && walk.stack.count; steps++) {
    if (array_last(&walk.stack)->start >= array_last(&walk.stack)->end) {
      walk.stack.count--;
    } else if (!(rc = job_poll_at(job, steps))) {
      rc = step(&walk);
    }
  }
  array_free(&walk.stack);
  return rc;
}
