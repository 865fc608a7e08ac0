#include "vtab/analysis/sched/tracker.h"

/* A wake-up races with a switch for microseconds. One older than this found its thread still awake. */
enum { LONGEST_RACE_NS = 10 * 1000 * 1000 };

/* A recording of both threads may get a wake-up twice within this time, once for each. */
enum { LONGEST_ECHO_NS = 100 * 1000 };

static Schedule *schedule_of(const StateTracker *tracker) { return &tracker->scheduling->built; }
static Stay *stay_at(const StateTracker *tracker, uint32_t id) { return chunked_at(&schedule_of(tracker)->stays, id); }

static int track_of(StateTracker *tracker, uint32_t utid, ThreadTrack **track) {
  while (tracker->threads.count <= utid)
    TRY(array_push(&tracker->threads, (ThreadTrack){NO_ID, NO_ID, NO_ID, {NO_VALUE}}));
  *track = &tracker->threads.items[utid];
  return SQLITE_OK;
}

static ThreadState *open_state(const StateTracker *tracker, const ThreadTrack *track) {
  return track->state == NO_ID ? NULL : chunked_at(&schedule_of(tracker)->states, track->state);
}

static bool is_in(const StateTracker *tracker, const ThreadTrack *track, StateKind kind) {
  return track->state != NO_ID && state_kind(schedule_of(tracker), open_state(tracker, track)) == kind;
}

static void period_end(Period *period, int64_t ts) { *period = (Period){period->start, ts, true}; }

static void lose_state(ThreadTrack *track) {
  track->state = track->stay = track->cut_sleep = NO_ID;
  track->early.ts = NO_VALUE;
}

/* A thread that was off the CPUs when records were lost may have run since. */
static void drop_if_suspect(StateTracker *tracker, ThreadTrack *track) {
  bool is_certain = is_in(tracker, track, STATE_RUNNING) || is_in(tracker, track, STATE_DEAD);
  if (track->state < tracker->suspect_states && !is_certain) lose_state(track);
}

static int begin_state(StateTracker *tracker, ThreadTrack *track, int64_t ts, ThreadState state) {
  Schedule *schedule = schedule_of(tracker);
  if (track->state != NO_ID) period_end(&open_state(tracker, track)->period, ts);
  state.period = (Period){ts, NO_VALUE};
  track->state = schedule->states.count;
  track->cut_sleep = NO_ID;
  return chunked_push(&schedule->states, state);
}

static ThreadState plain_state(uint32_t utid, uint16_t name, uint16_t cpu, uint32_t sample) {
  return (ThreadState){.in_interrupt = -1, name, cpu, .utid = utid, NO_ID, NO_ID, sample};
}

static int begin_woken(StateTracker *tracker, ThreadTrack *track, int64_t ts, uint32_t utid, Wakeup wakeup) {
  return begin_state(tracker, track, ts,
                     (ThreadState){.in_interrupt = wakeup.in_interrupt,
                                   NAME_RUNNABLE,
                                   NO_CPU,
                                   wakeup.is_creation,
                                   utid,
                                   wakeup.waker,
                                   wakeup.waker_state,
                                   NO_ID});
}

static uint32_t stay_on(const StateTracker *tracker, uint16_t cpu) {
  return cpu < tracker->stay_by_cpu.count ? tracker->stay_by_cpu.items[cpu] : NO_ID;
}

/* Whoever was on the CPU left it unseen. */
static void lose_cpu(StateTracker *tracker, uint16_t cpu) {
  uint32_t stay = stay_on(tracker, cpu);
  if (stay == NO_ID) return;
  tracker->stay_by_cpu.items[cpu] = NO_ID;
  ThreadTrack *track = &tracker->threads.items[stay_at(tracker, stay)->utid];
  if (track->stay == stay) lose_state(track);
}

static void end_stay(StateTracker *tracker, uint32_t id, int64_t ts, uint16_t state) {
  Stay *stay = stay_at(tracker, id);
  period_end(&stay->period, ts);
  stay->end_state = state;
  if (stay_on(tracker, stay->cpu) == id) tracker->stay_by_cpu.items[stay->cpu] = NO_ID;
}

/* The thread is seen elsewhere than on the CPU where it was last. */
static void lose_stay(StateTracker *tracker, ThreadTrack *track) {
  uint16_t cpu = track->stay == NO_ID ? NO_CPU : stay_at(tracker, track->stay)->cpu;
  if (track->stay != NO_ID && stay_on(tracker, cpu) == track->stay) tracker->stay_by_cpu.items[cpu] = NO_ID;
  lose_state(track);
}

/* A recording of some tasks stops following a thread at its exit, before its last switch. */
static void end_at_exit(StateTracker *tracker, ThreadTrack *track, int64_t exit) {
  if (track->stay == NO_ID || exit < open_state(tracker, track)->period.start) return;
  end_stay(tracker, track->stay, exit, NO_STATE);
  period_end(&open_state(tracker, track)->period, exit);
  track->state = track->stay = NO_ID;
  tracker->scheduling->end = MAX(tracker->scheduling->end, exit);
}

/* Another thread is on the CPU, and no switch has taken the last one off it. */
static void displace(StateTracker *tracker, Moment at) {
  uint32_t stay = stay_on(tracker, at.cpu);
  if (stay == NO_ID) return;
  uint32_t utid = stay_at(tracker, stay)->utid;
  int64_t exit = tracker->scheduling->threads.list.items[utid].end_ts;
  if (tracker->scheduling->coverage.is_partial && exit <= at.ts)
    end_at_exit(tracker, &tracker->threads.items[utid], exit);
  lose_cpu(tracker, at.cpu);
}

int tracker_switch_out(StateTracker *tracker, Moment at, uint32_t utid, uint16_t state) {
  uint32_t stay = stay_on(tracker, at.cpu);
  if (utid == NO_ID && stay == NO_ID) return SQLITE_OK;
  if (utid == NO_ID) utid = stay_at(tracker, stay)->utid;
  ThreadTrack *track;
  TRY(track_of(tracker, utid, &track));
  track->awaits_in = false;
  track->is_followed = true;
  if (at.cpu == NO_CPU) stay = track->stay;
  bool was_here = stay != NO_ID && stay_at(tracker, stay)->utid == utid;
  if (was_here) {
    end_stay(tracker, stay, at.ts, state);
  } else {
    displace(tracker, at);
    lose_stay(tracker, track);
  }
  if (utid == IDLE_TASK) return SQLITE_OK;
  track->stay = NO_ID;
  TRY(begin_state(tracker, track, at.ts, plain_state(utid, state, NO_CPU, at.sample)));

  Wakeup early = track->early;
  uint32_t sleep = track->state;
  track->early.ts = NO_VALUE;
  if (early.ts == NO_VALUE || at.ts - early.ts > LONGEST_RACE_NS || !is_in(tracker, track, STATE_BLOCKED))
    return SQLITE_OK;
  TRY(begin_woken(tracker, track, at.ts, utid, early));
  track->cut_sleep = sleep;
  return SQLITE_OK;
}

int tracker_switch_in(StateTracker *tracker, Moment at, uint32_t utid, int64_t priority) {
  Schedule *schedule = schedule_of(tracker);
  ThreadTrack *track;
  TRY(track_of(tracker, utid, &track));
  displace(tracker, at);
  if (is_in(tracker, track, STATE_RUNNING)) lose_stay(tracker, track);
  drop_if_suspect(tracker, track);
  if (at.cpu != NO_CPU) {
    while (tracker->stay_by_cpu.count <= at.cpu) TRY(array_push(&tracker->stay_by_cpu, NO_ID));
    tracker->stay_by_cpu.items[at.cpu] = schedule->stays.count;
  }
  int16_t known_priority = priority > INT16_MIN && priority <= INT16_MAX ? (int16_t)priority : INT16_MIN;
  TRY(chunked_push(&schedule->stays, (Stay){{at.ts, NO_VALUE}, at.cpu, NO_STATE, known_priority, utid}));
  if (utid == IDLE_TASK) return SQLITE_OK;
  track->stay = schedule->stays.count - 1;
  track->early.ts = NO_VALUE;
  return begin_state(tracker, track, at.ts, plain_state(utid, NAME_RUNNING, at.cpu, NO_ID));
}

/* The thread was asleep after all, so the early wake-up had come in time to keep it running before. */
static void reopen_sleep(StateTracker *tracker, ThreadTrack *track) {
  open_state(tracker, track)->utid = NO_ID;
  tracker->has_withdrawn_states = true;
  track->state = track->cut_sleep;
  open_state(tracker, track)->period = (Period){open_state(tracker, track)->period.start, NO_VALUE};
}

/* Only a sleeper can be woken, so a second wake-up shows that the thread has run unseen since the first. */
static bool disproves_wait(const ThreadState *waiting, Wakeup wakeup) {
  bool is_echo = waiting->waker == wakeup.waker && wakeup.ts - waiting->period.start <= LONGEST_ECHO_NS;
  return waiting->name == NAME_RUNNABLE && !is_echo;
}

int tracker_wake(StateTracker *tracker, Moment at, uint32_t utid, Wakeup wakeup) {
  ThreadTrack *track;
  if (utid == IDLE_TASK) return SQLITE_OK;
  TRY(track_of(tracker, utid, &track));
  const ThreadTrack *waker = wakeup.waker < tracker->threads.count ? &tracker->threads.items[wakeup.waker] : NULL;
  wakeup.ts = at.ts;
  wakeup.waker_state = waker && is_in(tracker, waker, STATE_RUNNING) ? waker->state : NO_ID;
  if (wakeup.is_creation) lose_stay(tracker, track); /* without a FORK record, the tid's last owner has this utid */
  drop_if_suspect(tracker, track);
  if (track->cut_sleep != NO_ID) reopen_sleep(tracker, track);
  if (is_in(tracker, track, STATE_RUNNING)) {
    if (wakeup.waker != utid) track->early = wakeup; /* from its own CPU it cannot race */
    return SQLITE_OK;
  }
  if (is_in(tracker, track, STATE_RUNNABLE)) {
    if (!disproves_wait(open_state(tracker, track), wakeup)) return SQLITE_OK;
    lose_state(track);
  }
  return begin_woken(tracker, track, at.ts, utid, wakeup);
}

int tracker_finish_waking(StateTracker *tracker, Moment at, uint32_t utid, Wakeup wakeup) {
  ThreadTrack *track;
  TRY(track_of(tracker, utid, &track));
  track->early.ts = NO_VALUE;
  track->cut_sleep = NO_ID;
  bool is_awake = is_in(tracker, track, STATE_RUNNING) || is_in(tracker, track, STATE_RUNNABLE);
  return is_awake ? SQLITE_OK : tracker_wake(tracker, at, utid, wakeup);
}

int tracker_lose(StateTracker *tracker, uint16_t cpu) {
  tracker->suspect_states = schedule_of(tracker)->states.count;
  lose_cpu(tracker, cpu);
  for (uint32_t i = 0; cpu == NO_CPU && i < tracker->stay_by_cpu.count; i++) lose_cpu(tracker, (uint16_t)i);
  for (uint32_t i = 0; cpu == NO_CPU && i < tracker->threads.count; i++) {
    if (tracker->threads.items[i].stay != NO_ID) lose_stay(tracker, &tracker->threads.items[i]);
  }
  return SQLITE_OK;
}

int tracker_follow(StateTracker *tracker, uint32_t utid) {
  ThreadTrack *track;
  TRY(track_of(tracker, utid, &track));
  track->is_followed = true;
  return SQLITE_OK;
}

ThreadState *tracker_left_in(const StateTracker *tracker, uint32_t utid) {
  const ThreadTrack *track = &tracker->threads.items[utid];
  uint32_t id = track->cut_sleep != NO_ID ? track->cut_sleep : track->state;
  ThreadState *state = id == NO_ID ? NULL : chunked_at(&schedule_of(tracker)->states, id);
  return state && state->sample != NO_ID ? state : NULL;
}

static int remove_withdrawn_states(Schedule *schedule) {
  uint32_t *new_ids = items_new(schedule->states.count, sizeof *new_ids), kept = 0;
  if (!new_ids) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < schedule->states.count; i++) {
    ThreadState state = *chunked_at(&schedule->states, i);
    new_ids[i] = kept;
    if (state.waker_state != NO_ID) state.waker_state = new_ids[state.waker_state];
    *chunked_at(&schedule->states, kept) = state;
    kept += state.utid != NO_ID;
  }
  schedule->states.count = kept;
  sqlite3_free(new_ids);
  return SQLITE_OK;
}

/* A tracepoint fires in the thread that leaves a CPU. So without SWITCH records, a recording of some tasks does not see
 * one of them come on after a stranger, and a thread that it last saw leave may be running again. */
static bool may_have_run_unseen(const StateTracker *tracker, const ThreadTrack *track) {
  const Coverage *coverage = &tracker->scheduling->coverage;
  return coverage->is_partial && !coverage->has_switch_records &&
         (is_in(tracker, track, STATE_BLOCKED) || is_in(tracker, track, STATE_RUNNABLE));
}

int tracker_finish(StateTracker *tracker) {
  Schedule *schedule = schedule_of(tracker);
  for (uint32_t utid = 0; utid < tracker->threads.count; utid++) {
    ThreadTrack *track = &tracker->threads.items[utid];
    end_at_exit(tracker, track, tracker->scheduling->threads.list.items[utid].end_ts);
    drop_if_suspect(tracker, track);
    if (may_have_run_unseen(tracker, track)) lose_state(track);
  }
  for (uint32_t utid = 0; utid < tracker->threads.count; utid++) {
    const ThreadTrack *track = &tracker->threads.items[utid];
    if (track->state != NO_ID) open_state(tracker, track)->period.end = tracker->scheduling->end;
    if (track->stay != NO_ID) stay_at(tracker, track->stay)->period.end = tracker->scheduling->end;
  }
  for (uint32_t cpu = 0; !tracker->scheduling->coverage.is_partial && cpu < tracker->stay_by_cpu.count; cpu++) {
    if (tracker->stay_by_cpu.items[cpu] != NO_ID)
      stay_at(tracker, tracker->stay_by_cpu.items[cpu])->period.end = tracker->scheduling->end;
  }
  return tracker->has_withdrawn_states ? remove_withdrawn_states(schedule) : SQLITE_OK;
}

void tracker_free(StateTracker *tracker) {
  array_free(&tracker->threads);
  array_free(&tracker->stay_by_cpu);
}
