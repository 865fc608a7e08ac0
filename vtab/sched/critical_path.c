#include "vtab/sched/critical_path.h"

int states_by_thread_build(Profile *profile, Job *job) {
  const Schedule *schedule = &profile->schedule;
  uint32_t *first = profile->first_state = items_new_filled(profile->threads.count + 2, sizeof *first, 0);
  profile->states_by_thread = items_new(schedule->states.count, sizeof(uint32_t));
  if (!first || !profile->states_by_thread) return SQLITE_NOMEM;
  /* A counting sort, shifted by one so that filling leaves each thread's start in place. */
  for (uint32_t i = 0; i < schedule->states.count; i++) first[schedule->states.items[i].utid + 2]++;
  for (uint32_t utid = 0; utid < profile->threads.count; utid++) first[utid + 2] += first[utid + 1];
  for (uint32_t i = 0; i < schedule->states.count; i++)
    profile->states_by_thread[first[schedule->states.items[i].utid + 1]++] = i;
  return job_poll(job);
}

void states_by_thread_clear(Profile *profile) {
  sqlite3_free(profile->first_state);
  sqlite3_free(profile->states_by_thread);
  profile->first_state = profile->states_by_thread = NULL;
}

/* A stretch of time to explain by one thread's states. */
typedef struct {
  int64_t start, end;
  const uint32_t *first, *next, *last; /* the thread's states; `next` is the first that may reach past `start` */
  uint32_t sleeper; /* the state that waits for this thread, and keeps the time where nothing is known; or NO_ID */
  uint32_t wakeup;  /* the state whose wake-up led here. Only earlier ones are followed, so every walk ends. */
} Stretch;

typedef struct {
  const Profile *profile;
  const ThreadState *states;
  ARRAY(Stretch) stack;
  Pieces *pieces;
} Walk;

static int push(Walk *walk, uint32_t utid, Stretch stretch) {
  const uint32_t *ids = walk->profile->states_by_thread;
  stretch.next = stretch.first = ids + walk->profile->first_state[utid];
  stretch.last = ids + walk->profile->first_state[utid + 1];
  for (const uint32_t *high = stretch.last; high - stretch.next > 1;) {
    const uint32_t *middle = stretch.next + (high - stretch.next) / 2;
    *(walk->states[*middle].period.start <= stretch.start ? &stretch.next : &high) = middle;
  }
  return array_push(&walk->stack, stretch);
}

static int emit(Walk *walk, int64_t start, int64_t end, uint32_t state) {
  if (state == NO_ID) return SQLITE_OK;
  Piece *last = walk->pieces->count ? array_last(walk->pieces) : NULL;
  if (!last || last->state != state || last->ts + last->dur != start)
    return array_push(walk->pieces, (Piece){start, end - start, state});
  last->dur = end - last->ts;
  return SQLITE_OK;
}

/* Gives [start, end) to the thread behind the state `woken` if there is one, and otherwise to `keeper`. */
static int pass_on(Walk *walk, const Stretch *from, int64_t start, int64_t end, uint32_t woken, uint32_t keeper) {
  const ThreadState *state = woken < from->wakeup ? &walk->states[woken] : NULL;
  bool has_waker = state && state->waker != NO_ID && state->waker != IDLE_TASK && state->in_interrupt != 1;
  return has_waker ? push(walk, state->waker, (Stretch){start, end, .sleeper = keeper, woken})
                   : emit(walk, start, end, keeper);
}

/* Explains the first part of the innermost stretch. */
static int step(Walk *walk) {
  Stretch *stretch = array_last(&walk->stack);
  int64_t start = stretch->start;
  const uint32_t *at = stretch->next;
  const ThreadState *state = at == stretch->last ? NULL : &walk->states[*at];
  if (!state || start < state->period.start) {
    int64_t end = stretch->start = state ? MIN(state->period.start, stretch->end) : stretch->end;
    bool is_unborn = state && at == stretch->first && state->is_creation && stretch->sleeper != NO_ID;
    return pass_on(walk, stretch, start, end, is_unborn ? *at : NO_ID, stretch->sleeper);
  }
  stretch->next++;
  StateKind kind = state_kind(&walk->profile->schedule, state);
  if (state->period.end <= start || kind == STATE_DEAD) return SQLITE_OK;
  int64_t end = stretch->start = MIN(state->period.end, stretch->end);
  bool was_woken = kind == STATE_BLOCKED && state->period.has_ended && !walk->states[at[1]].is_creation;
  return pass_on(walk, stretch, start, end, was_woken ? at[1] : NO_ID, *at);
}

int critical_path(const Profile *profile, uint32_t utid, int64_t start, int64_t end, Pieces *pieces, Job *job) {
  Walk walk = {profile, profile->schedule.states.items, .pieces = pieces};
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
