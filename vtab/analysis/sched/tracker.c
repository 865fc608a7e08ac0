#include "vtab/analysis/sched/tracker.h"

/* A wake-up can arrive just before its thread has left the CPU, which is called an early wake-up here. That race lasts
 * microseconds, so a wake-up older than this is taken to have found its thread awake. */
enum { LONGEST_RACE_NS = 10 * 1000 * 1000 };

/* A recording that follows both the waker and the woken thread may get one wake-up twice, within this time. */
enum { LONGEST_ECHO_NS = 100 * 1000 };

static const Occupant NOBODY = {NO_ID, NO_ID};

static int add_tracks(StateTracker *tracker, uint32_t last_utid) {
  for (uint32_t utid = tracker->threads.count; utid <= last_utid; utid++)
    TRY(array_push(&tracker->threads, (ThreadTrack){utid, NO_ID, {.id = NO_ID}, {.id = NO_ID}, {NO_VALUE}}));
  return SQLITE_OK;
}

static inline int track_of(StateTracker *tracker, uint32_t utid, ThreadTrack **track) {
  if (utid >= tracker->threads.count) TRY(add_tracks(tracker, utid));
  *track = &tracker->threads.items[utid];
  return SQLITE_OK;
}

static inline bool is_in(const ThreadTrack *track, StateKind kind) {
  return track->kind == kind && track->state.id != NO_ID;
}

/* Confirms the early wake-up, once no later event can disprove it. The sleep that it cut short then has a length of
 * 0. */
static int end_cut_sleep(StateTracker *tracker, ThreadTrack *track) {
  OpenState sleep = track->cut_sleep;
  track->cut_sleep.id = NO_ID;
  return sleep.id == NO_ID ? SQLITE_OK : ledger_end_state(&tracker->ledger, track->utid, sleep, sleep.start);
}

static int lose_state(StateTracker *tracker, ThreadTrack *track) {
  track->state.id = track->stay = NO_ID;
  track->early.ts = NO_VALUE;
  return end_cut_sleep(tracker, track);
}

/* A thread that was off the CPUs when records were lost may have run since. */
static inline int drop_if_suspect(StateTracker *tracker, ThreadTrack *track) {
  if (track->state.id >= tracker->suspect_states) return SQLITE_OK;
  return is_in(track, STATE_RUNNING) || is_in(track, STATE_DEAD) ? SQLITE_OK : lose_state(tracker, track);
}

static inline void enter_state(const StateTracker *tracker, ThreadTrack *track, OpenState state) {
  track->state = state;
  track->kind = tracker->scheduling->built.names.items[state.name].kind;
}

/* The new state's row, if it has one, has no waker. */
__attribute__((always_inline)) static inline int begin_state(StateTracker *tracker, ThreadTrack *track, Moment at,
                                                             uint16_t name) {
  uint32_t id;
  if (track->cut_sleep.id != NO_ID) TRY(end_cut_sleep(tracker, track));
  if (track->state.id != NO_ID) TRY(ledger_end_state(&tracker->ledger, track->utid, track->state, at.ts));
  TRY(ledger_begin_state(&tracker->ledger, &id));
  enter_state(tracker, track, (OpenState){at.ts, id, name});
  track->waker = NO_ID;
  ThreadState *row = ledger_state(&tracker->ledger, id);
  if (row) *row = (ThreadState){{at.ts, NO_VALUE}, -1, name, at.cpu, false, track->utid, NO_ID, NO_ID, at.sample};
  return SQLITE_OK;
}

static int begin_woken(StateTracker *tracker, ThreadTrack *track, int64_t ts, const Wakeup *wakeup) {
  TRY(begin_state(tracker, track, (Moment){ts, NO_CPU, NO_ID}, NAME_RUNNABLE));
  track->waker = wakeup->waker;
  ThreadState *row = ledger_state(&tracker->ledger, track->state.id);
  if (!row) return SQLITE_OK;
  row->in_interrupt = wakeup->in_interrupt;
  row->is_creation = wakeup->is_creation;
  row->waker = wakeup->waker;
  row->waker_state = wakeup->waker_state;
  return SQLITE_OK;
}

static inline void vacate(StateTracker *tracker, uint16_t cpu, uint32_t stay) {
  if (stay != NO_ID && tracker_occupant(tracker, cpu).stay == stay) tracker->cpus.items[cpu] = NOBODY;
}

/* Forgets the CPU's occupant, which has left it without a recorded switch. */
static int lose_cpu(StateTracker *tracker, uint16_t cpu) {
  Occupant occupant = tracker_occupant(tracker, cpu);
  if (occupant.stay == NO_ID) return SQLITE_OK;
  tracker->cpus.items[cpu] = NOBODY;
  ThreadTrack *track = &tracker->threads.items[occupant.utid];
  return track->stay == occupant.stay ? lose_state(tracker, track) : SQLITE_OK;
}

/* Forgets the thread's stay and state, because it has appeared away from the CPU where it was last seen. */
static int lose_stay(StateTracker *tracker, ThreadTrack *track) {
  vacate(tracker, track->cpu, track->stay);
  return lose_state(tracker, track);
}

/* A recording of some tasks stops following a thread at its exit, before its last switch. */
static int end_at_exit(StateTracker *tracker, ThreadTrack *track, int64_t exit) {
  if (track->stay == NO_ID || exit < track->state.start) return SQLITE_OK;
  ledger_end_stay(&tracker->ledger, track->stay, exit, NO_STATE);
  vacate(tracker, track->cpu, track->stay);
  TRY(ledger_end_state(&tracker->ledger, track->utid, track->state, exit));
  track->state.id = track->stay = NO_ID;
  tracker->scheduling->end = MAX(tracker->scheduling->end, exit);
  return SQLITE_OK;
}

/* Removes the CPU's last occupant, because another thread has appeared there without a switch between them. */
static inline int displace(StateTracker *tracker, Moment at) {
  uint32_t utid = tracker_occupant(tracker, at.cpu).utid;
  if (utid == NO_ID) return SQLITE_OK;
  int64_t exit = tracker->scheduling->threads.list.items[utid].end_ts;
  if (tracker->scheduling->coverage.is_partial && exit <= at.ts)
    TRY(end_at_exit(tracker, &tracker->threads.items[utid], exit));
  return lose_cpu(tracker, at.cpu);
}

/* Makes a thread that has just gone to sleep runnable at once, because an early wake-up came a moment before. */
static int cut_sleep_short(StateTracker *tracker, ThreadTrack *track) {
  OpenState sleep = track->state;
  track->state.id = NO_ID;
  TRY(begin_woken(tracker, track, sleep.start, &track->early));
  track->cut_sleep = sleep;
  return SQLITE_OK;
}

static int occupy(StateTracker *tracker, uint16_t cpu, Occupant occupant) {
  if (cpu == NO_CPU) return SQLITE_OK;
  while (tracker->cpus.count <= cpu) TRY(array_push(&tracker->cpus, NOBODY));
  tracker->cpus.items[cpu] = occupant;
  return SQLITE_OK;
}

/* SWITCH records have a CPU only if the first event records one. Otherwise the tracepoint that ends a stay tells on
 * which CPU it was. */
static int learn_cpu(StateTracker *tracker, ThreadTrack *track, Moment at) {
  TRY(displace(tracker, at));
  Stay *stay = ledger_stay(&tracker->ledger, track->stay);
  ThreadState *state = ledger_state(&tracker->ledger, track->state.id);
  if (stay) stay->cpu = at.cpu;
  if (state) state->cpu = at.cpu;
  return occupy(tracker, track->cpu = at.cpu, (Occupant){track->stay, track->utid});
}

int tracker_switch_out(StateTracker *tracker, Moment at, uint32_t utid, uint16_t state) {
  if (utid == NO_ID) utid = tracker_occupant(tracker, at.cpu).utid;
  if (utid == NO_ID) return SQLITE_OK;
  ThreadTrack *track;
  TRY(track_of(tracker, utid, &track));
  track->awaits_in = false;
  track->is_followed = true;
  if (at.cpu != NO_CPU && track->stay != NO_ID && track->cpu == NO_CPU) TRY(learn_cpu(tracker, track, at));
  Occupant occupant = tracker_occupant(tracker, at.cpu);
  if (at.cpu == NO_CPU && track->stay != NO_ID) occupant = (Occupant){track->stay, utid};
  if (occupant.utid == utid) {
    ledger_end_stay(&tracker->ledger, occupant.stay, at.ts, state);
    vacate(tracker, at.cpu == NO_CPU ? track->cpu : at.cpu, occupant.stay);
  } else {
    TRY(displace(tracker, at));
    TRY(lose_stay(tracker, track));
  }
  if (utid == IDLE_TASK) return SQLITE_OK;
  track->stay = NO_ID;
  TRY(begin_state(tracker, track, (Moment){at.ts, NO_CPU, at.sample}, state));
  if (track->early.ts != NO_VALUE && at.ts - track->early.ts <= LONGEST_RACE_NS && is_in(track, STATE_BLOCKED))
    TRY(cut_sleep_short(tracker, track));
  track->early.ts = NO_VALUE;
  return SQLITE_OK;
}

int tracker_switch_in(StateTracker *tracker, Moment at, uint32_t utid, int16_t priority) {
  ThreadTrack *track;
  TRY(track_of(tracker, utid, &track));
  TRY(displace(tracker, at));
  if (is_in(track, STATE_RUNNING)) TRY(lose_stay(tracker, track));
  TRY(drop_if_suspect(tracker, track));
  uint32_t stay;
  TRY(ledger_begin_stay(&tracker->ledger, &stay));
  Stay *row = ledger_stay(&tracker->ledger, stay);
  if (row) *row = (Stay){{at.ts, NO_VALUE}, at.cpu, NO_STATE, priority, utid};
  TRY(occupy(tracker, at.cpu, (Occupant){stay, utid}));
  if (utid == IDLE_TASK) return SQLITE_OK;
  track->stay = stay;
  track->cpu = at.cpu;
  track->early.ts = NO_VALUE;
  return begin_state(tracker, track, (Moment){at.ts, at.cpu, NO_ID}, NAME_RUNNING);
}

/* A second wake-up shows that the thread was asleep after all. The early wake-up must have cancelled an earlier attempt
 * to sleep. */
static void reopen_sleep(StateTracker *tracker, ThreadTrack *track) {
  ledger_withdraw_state(&tracker->ledger, track->state.id);
  enter_state(tracker, track, track->cut_sleep);
  track->cut_sleep.id = NO_ID;
}

/* Only a sleeper can be woken, so a second wake-up shows that the thread has run unseen since the first. */
static bool disproves_wait(const ThreadTrack *waiting, const Wakeup *wakeup) {
  bool is_echo = waiting->waker == wakeup->waker && wakeup->ts - waiting->state.start <= LONGEST_ECHO_NS;
  return waiting->state.name == NAME_RUNNABLE && !is_echo;
}

int tracker_wake(StateTracker *tracker, Moment at, uint32_t utid, Wakeup *wakeup) {
  ThreadTrack *track;
  if (utid == IDLE_TASK) return SQLITE_OK;
  TRY(track_of(tracker, utid, &track));
  const ThreadTrack *waker = wakeup->waker < tracker->threads.count ? &tracker->threads.items[wakeup->waker] : NULL;
  wakeup->ts = at.ts;
  wakeup->waker_state = waker && is_in(waker, STATE_RUNNING) ? waker->state.id : NO_ID;
  if (wakeup->is_creation)
    TRY(lose_stay(tracker, track)); /* without a FORK record, the tid's last owner has this utid */
  TRY(drop_if_suspect(tracker, track));
  if (track->cut_sleep.id != NO_ID) reopen_sleep(tracker, track);
  if (is_in(track, STATE_RUNNING)) {
    if (wakeup->waker != utid) track->early = *wakeup; /* a thread cannot race with itself */
    return SQLITE_OK;
  }
  if (is_in(track, STATE_RUNNABLE)) {
    if (!disproves_wait(track, wakeup)) return SQLITE_OK;
    TRY(lose_state(tracker, track));
  }
  return begin_woken(tracker, track, at.ts, wakeup);
}

int tracker_finish_waking(StateTracker *tracker, Moment at, uint32_t utid, Wakeup *wakeup) {
  ThreadTrack *track;
  TRY(track_of(tracker, utid, &track));
  track->early.ts = NO_VALUE;
  TRY(end_cut_sleep(tracker, track));
  bool is_awake = is_in(track, STATE_RUNNING) || is_in(track, STATE_RUNNABLE);
  return is_awake ? SQLITE_OK : tracker_wake(tracker, at, utid, wakeup);
}

int tracker_lose(StateTracker *tracker, uint16_t cpu) {
  tracker->suspect_states = tracker->ledger.states;
  if (cpu != NO_CPU) return lose_cpu(tracker, cpu);
  for (uint32_t i = 0; i < tracker->cpus.count; i++) TRY(lose_cpu(tracker, (uint16_t)i));
  for (uint32_t i = 0; i < tracker->threads.count; i++) {
    if (tracker->threads.items[i].stay != NO_ID) TRY(lose_stay(tracker, &tracker->threads.items[i]));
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
  ThreadState *state =
      ledger_state(&tracker->ledger, track->cut_sleep.id != NO_ID ? track->cut_sleep.id : track->state.id);
  return state && state->sample != NO_ID ? state : NULL;
}

/* sched_switch fires in the thread that leaves a CPU. So without SWITCH records, a recording of some tasks does not see
 * one of them replace a thread that it does not follow. A thread that was last seen leaving may then be running
 * again. */
static bool may_have_run_unseen(const StateTracker *tracker, const ThreadTrack *track) {
  const Coverage *coverage = &tracker->scheduling->coverage;
  return coverage->is_partial && !coverage->has_switch_records &&
         (is_in(track, STATE_BLOCKED) || is_in(track, STATE_RUNNABLE));
}

int tracker_finish(StateTracker *tracker) {
  const Scheduling *scheduling = tracker->scheduling;
  for (uint32_t utid = 0; utid < tracker->threads.count; utid++) {
    ThreadTrack *track = &tracker->threads.items[utid];
    TRY(end_cut_sleep(tracker, track));
    TRY(end_at_exit(tracker, track, scheduling->threads.list.items[utid].end_ts));
    TRY(drop_if_suspect(tracker, track));
    if (may_have_run_unseen(tracker, track)) TRY(lose_state(tracker, track));
  }
  for (uint32_t utid = 0; utid < tracker->threads.count; utid++) {
    const ThreadTrack *track = &tracker->threads.items[utid];
    ledger_leave_open(&tracker->ledger, track->state.id, track->stay, scheduling->end);
  }
  for (uint32_t cpu = 0; !scheduling->coverage.is_partial && cpu < tracker->cpus.count; cpu++)
    ledger_leave_open(&tracker->ledger, NO_ID, tracker->cpus.items[cpu].stay, scheduling->end);
  return ledger_close(&tracker->ledger);
}

void tracker_free(StateTracker *tracker) {
  array_free(&tracker->threads);
  array_free(&tracker->cpus);
}
