#include "vtab/sched/machine.h"

/* A wake-up races with a switch for microseconds. One older than this found its thread still awake. */
enum { LONGEST_RACE_NS = 10 * 1000 * 1000 };

static Schedule *schedule_of(const StateMachine *machine) { return &machine->profile->schedule; }

static int track_of(StateMachine *machine, uint32_t utid, ThreadTrack **track) {
  while (machine->threads.count <= utid)
    TRY(array_push(&machine->threads, (ThreadTrack){NO_ID, NO_ID, NO_ID, {NO_VALUE}}));
  *track = &machine->threads.items[utid];
  return SQLITE_OK;
}

static ThreadState *open_state(const StateMachine *machine, const ThreadTrack *track) {
  return track->state == NO_ID ? NULL : &schedule_of(machine)->states.items[track->state];
}

static bool is_in(const StateMachine *machine, const ThreadTrack *track, StateKind kind) {
  return track->state != NO_ID && state_kind(schedule_of(machine), open_state(machine, track)) == kind;
}

static void period_end(Period *period, int64_t ts) { *period = (Period){period->start, ts, true}; }

static void lose_state(StateMachine *machine, ThreadTrack *track) {
  schedule_of(machine)->lost_ends += track->state != NO_ID;
  track->state = track->stay = track->cut_sleep = NO_ID;
  track->early.ts = NO_VALUE;
}

/* A thread that was off the CPUs when records were lost may have run since. */
static void drop_if_suspect(StateMachine *machine, ThreadTrack *track) {
  bool is_certain = is_in(machine, track, STATE_RUNNING) || is_in(machine, track, STATE_DEAD);
  if (track->state < machine->suspect_states && !is_certain) lose_state(machine, track);
}

static int begin_state(StateMachine *machine, ThreadTrack *track, int64_t ts, ThreadState state) {
  Schedule *schedule = schedule_of(machine);
  if (track->state != NO_ID) period_end(&open_state(machine, track)->period, ts);
  state.period = (Period){ts, NO_VALUE};
  track->state = schedule->states.count;
  track->cut_sleep = NO_ID;
  return array_push(&schedule->states, state);
}

static ThreadState plain_state(uint32_t utid, uint16_t name, uint16_t cpu, uint32_t sample) {
  return (ThreadState){.in_interrupt = -1, name, cpu, .utid = utid, NO_ID, NO_ID, sample};
}

static int begin_woken(StateMachine *machine, ThreadTrack *track, int64_t ts, uint32_t utid, Wakeup wakeup) {
  return begin_state(machine, track, ts,
                     (ThreadState){.in_interrupt = wakeup.in_interrupt,
                                   NAME_RUNNABLE,
                                   NO_CPU,
                                   wakeup.is_creation,
                                   utid,
                                   wakeup.waker,
                                   wakeup.waker_state,
                                   NO_ID});
}

static uint32_t stay_on(const StateMachine *machine, uint16_t cpu) {
  return cpu < machine->stay_by_cpu.count ? machine->stay_by_cpu.items[cpu] : NO_ID;
}

/* Whoever was on the CPU left it unseen. */
static void lose_cpu(StateMachine *machine, uint16_t cpu) {
  uint32_t stay = stay_on(machine, cpu);
  if (stay == NO_ID) return;
  machine->stay_by_cpu.items[cpu] = NO_ID;
  ThreadTrack *track = &machine->threads.items[schedule_of(machine)->stays.items[stay].utid];
  if (track->stay == stay) lose_state(machine, track);
}

static void end_stay(StateMachine *machine, uint32_t id, int64_t ts, uint16_t state) {
  Stay *stay = &schedule_of(machine)->stays.items[id];
  period_end(&stay->period, ts);
  stay->end_state = state;
  if (stay_on(machine, stay->cpu) == id) machine->stay_by_cpu.items[stay->cpu] = NO_ID;
}

/* The thread is seen elsewhere than on the CPU where it was last. */
static void lose_stay(StateMachine *machine, ThreadTrack *track) {
  uint16_t cpu = track->stay == NO_ID ? NO_CPU : schedule_of(machine)->stays.items[track->stay].cpu;
  if (track->stay != NO_ID && stay_on(machine, cpu) == track->stay) machine->stay_by_cpu.items[cpu] = NO_ID;
  lose_state(machine, track);
}

int machine_switch_out(StateMachine *machine, Moment at, uint32_t utid, uint16_t state) {
  Schedule *schedule = schedule_of(machine);
  uint32_t stay = stay_on(machine, at.cpu);
  if (utid == NO_ID && stay == NO_ID) return SQLITE_OK;
  if (utid == NO_ID) utid = schedule->stays.items[stay].utid;
  ThreadTrack *track;
  TRY(track_of(machine, utid, &track));
  track->awaits_in = false;
  if (at.cpu == NO_CPU) stay = track->stay;
  bool was_here = stay != NO_ID && schedule->stays.items[stay].utid == utid;
  if (was_here) {
    end_stay(machine, stay, at.ts, state);
  } else {
    lose_cpu(machine, at.cpu);
    lose_stay(machine, track);
  }
  if (utid == IDLE_TASK) return SQLITE_OK;
  track->stay = NO_ID;
  TRY(begin_state(machine, track, at.ts, plain_state(utid, state, NO_CPU, at.sample)));

  Wakeup early = track->early;
  uint32_t sleep = track->state;
  track->early.ts = NO_VALUE;
  if (early.ts == NO_VALUE || at.ts - early.ts > LONGEST_RACE_NS || !is_in(machine, track, STATE_BLOCKED))
    return SQLITE_OK;
  TRY(begin_woken(machine, track, at.ts, utid, early));
  track->cut_sleep = sleep;
  return SQLITE_OK;
}

int machine_switch_in(StateMachine *machine, Moment at, uint32_t utid, int64_t priority) {
  Schedule *schedule = schedule_of(machine);
  ThreadTrack *track;
  TRY(track_of(machine, utid, &track));
  lose_cpu(machine, at.cpu);
  if (is_in(machine, track, STATE_RUNNING)) lose_stay(machine, track);
  drop_if_suspect(machine, track);
  if (at.cpu != NO_CPU) {
    while (machine->stay_by_cpu.count <= at.cpu) TRY(array_push(&machine->stay_by_cpu, NO_ID));
    machine->stay_by_cpu.items[at.cpu] = schedule->stays.count;
  }
  int16_t known_priority = priority > INT16_MIN && priority <= INT16_MAX ? (int16_t)priority : INT16_MIN;
  TRY(array_push(&schedule->stays, (Stay){{at.ts, NO_VALUE}, at.cpu, NO_STATE, known_priority, utid}));
  if (utid == IDLE_TASK) return SQLITE_OK;
  track->stay = schedule->stays.count - 1;
  track->early.ts = NO_VALUE;
  return begin_state(machine, track, at.ts, plain_state(utid, NAME_RUNNING, at.cpu, NO_ID));
}

/* The thread was asleep after all, so the early wake-up had come in time to keep it running before. */
static void reopen_sleep(StateMachine *machine, ThreadTrack *track) {
  open_state(machine, track)->utid = NO_ID;
  machine->has_withdrawn_states = true;
  track->state = track->cut_sleep;
  open_state(machine, track)->period = (Period){open_state(machine, track)->period.start, NO_VALUE};
}

int machine_wake(StateMachine *machine, Moment at, uint32_t utid, Wakeup wakeup) {
  ThreadTrack *track;
  if (utid == IDLE_TASK) return SQLITE_OK;
  TRY(track_of(machine, utid, &track));
  const ThreadTrack *waker = wakeup.waker < machine->threads.count ? &machine->threads.items[wakeup.waker] : NULL;
  wakeup.ts = at.ts;
  wakeup.waker_state = waker && is_in(machine, waker, STATE_RUNNING) ? waker->state : NO_ID;
  if (wakeup.is_creation) lose_stay(machine, track); /* without a FORK record, the tid's last owner has this utid */
  drop_if_suspect(machine, track);
  if (track->cut_sleep != NO_ID) reopen_sleep(machine, track);
  if (is_in(machine, track, STATE_RUNNING)) {
    if (wakeup.waker != utid) track->early = wakeup; /* from its own CPU it cannot race */
    return SQLITE_OK;
  }
  return is_in(machine, track, STATE_RUNNABLE) ? SQLITE_OK : begin_woken(machine, track, at.ts, utid, wakeup);
}

int machine_finish_waking(StateMachine *machine, Moment at, uint32_t utid, Wakeup wakeup) {
  ThreadTrack *track;
  TRY(track_of(machine, utid, &track));
  track->early.ts = NO_VALUE;
  track->cut_sleep = NO_ID;
  bool is_awake = is_in(machine, track, STATE_RUNNING) || is_in(machine, track, STATE_RUNNABLE);
  return is_awake ? SQLITE_OK : machine_wake(machine, at, utid, wakeup);
}

int machine_lose(StateMachine *machine, uint16_t cpu) {
  machine->suspect_states = schedule_of(machine)->states.count;
  lose_cpu(machine, cpu);
  for (uint32_t i = 0; cpu == NO_CPU && i < machine->stay_by_cpu.count; i++) lose_cpu(machine, (uint16_t)i);
  for (uint32_t i = 0; cpu == NO_CPU && i < machine->threads.count; i++) {
    if (machine->threads.items[i].stay != NO_ID) lose_stay(machine, &machine->threads.items[i]);
  }
  return SQLITE_OK;
}

static int remove_withdrawn_states(Schedule *schedule) {
  uint32_t *new_ids = items_new(schedule->states.count, sizeof *new_ids), kept = 0;
  if (!new_ids) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < schedule->states.count; i++) {
    ThreadState state = schedule->states.items[i];
    new_ids[i] = kept;
    if (state.waker_state != NO_ID) state.waker_state = new_ids[state.waker_state];
    if (state.utid != NO_ID) schedule->states.items[kept++] = state;
  }
  schedule->states.count = kept;
  sqlite3_free(new_ids);
  return SQLITE_OK;
}

/* A recording of some tasks stops following a thread at its exit, before its last switch. */
static void end_at_exit(StateMachine *machine, ThreadTrack *track, int64_t exit) {
  Schedule *schedule = schedule_of(machine);
  if (track->stay == NO_ID || exit < open_state(machine, track)->period.start) return;
  end_stay(machine, track->stay, exit, NO_STATE);
  period_end(&open_state(machine, track)->period, exit);
  track->state = track->stay = NO_ID;
  schedule->end = MAX(schedule->end, exit);
}

int machine_finish(StateMachine *machine, uint32_t first_untraced) {
  Schedule *schedule = schedule_of(machine);
  for (uint32_t utid = 0; utid < machine->threads.count; utid++) {
    ThreadTrack *track = &machine->threads.items[utid];
    end_at_exit(machine, track, machine->profile->threads.items[utid].end_ts);
    drop_if_suspect(machine, track);
    if (utid >= first_untraced) lose_stay(machine, track);
  }
  for (uint32_t utid = 0; utid < machine->threads.count; utid++) {
    const ThreadTrack *track = &machine->threads.items[utid];
    if (track->state != NO_ID) open_state(machine, track)->period.end = schedule->end;
    if (track->stay != NO_ID) schedule->stays.items[track->stay].period.end = schedule->end;
  }
  for (uint32_t cpu = 0; first_untraced == NO_ID && cpu < machine->stay_by_cpu.count; cpu++) {
    if (machine->stay_by_cpu.items[cpu] != NO_ID)
      schedule->stays.items[machine->stay_by_cpu.items[cpu]].period.end = schedule->end;
  }
  return machine->has_withdrawn_states ? remove_withdrawn_states(schedule) : SQLITE_OK;
}

void machine_free(StateMachine *machine) {
  array_free(&machine->threads);
  array_free(&machine->stay_by_cpu);
}
