/* Turns switches and wake-ups, given in time order, into thread states and stays on CPUs. Where events are missing, it
 * leaves a gap instead of guessing. */
#pragma once

#include "vtab/analysis/sched/ledger.h"
#include "vtab/analysis/sched/scheduling.h"

typedef struct {
  int64_t ts;
  uint32_t waker; /* or NO_ID */
  uint32_t waker_state;
  int8_t in_interrupt;
  bool is_creation;
} Wakeup;

typedef struct {
  uint32_t utid;
  uint32_t stay; /* its open stay, or NO_ID */
  OpenState state;
  OpenState cut_sleep;        /* a sleep ended by an early wake-up, which a later one may disprove */
  Wakeup early;               /* a wake-up that came while the thread still ran; ts is NO_VALUE if none */
  uint32_t waker;             /* of `state`, if a wake-up began it */
  StateKind kind;             /* of `state` */
  uint16_t cpu;               /* of `stay` */
  bool awaits_out, awaits_in; /* a SWITCH record will repeat what a tracepoint said */
  bool is_followed;           /* it was seen leaving a CPU, or has SWITCH records of its own */
} ThreadTrack;

/* Who is on a CPU. Both are NO_ID if that is not known. */
typedef struct {
  uint32_t stay, utid;
} Occupant;

/* Start with only `scheduling` and `ledger` set. */
typedef struct {
  Scheduling *scheduling;
  Ledger ledger;
  ARRAY(ThreadTrack) threads;
  ARRAY(Occupant) cpus;
  uint32_t suspect_states; /* records were lost after the states below this id began */
} StateTracker;

static inline Occupant tracker_occupant(const StateTracker *tracker, uint16_t cpu) {
  return cpu < tracker->cpus.count ? tracker->cpus.items[cpu] : (Occupant){NO_ID, NO_ID};
}

/* A moment on a CPU, which may be NO_CPU. `sample` is NO_ID for a SWITCH record that came with none. */
typedef struct {
  int64_t ts;
  uint16_t cpu;
  uint32_t sample;
} Moment;

/* `utid` may be NO_ID for whoever is on that CPU. */
int tracker_switch_out(StateTracker *tracker, Moment at, uint32_t utid, uint16_t state);
/* `priority` is INT16_MIN if it is not known. */
int tracker_switch_in(StateTracker *tracker, Moment at, uint32_t utid, int16_t priority);

/* These take the start of a wake-up (sched_waking) and its end (sched_wakeup). They set its `ts` and `waker_state`. */
int tracker_wake(StateTracker *tracker, Moment at, uint32_t utid, Wakeup *wakeup);
int tracker_finish_waking(StateTracker *tracker, Moment at, uint32_t utid, Wakeup *wakeup);

/* Notes that events were lost on a CPU, or with NO_CPU on any of them. */
int tracker_lose(StateTracker *tracker, uint16_t cpu);

/* Notes that the recording follows this thread. */
int tracker_follow(StateTracker *tracker, uint32_t utid);

/* Gives the row of the thread's latest state, if a sample saw the thread leave its CPU for that state; otherwise
 * NULL. */
ThreadState *tracker_left_in(const StateTracker *tracker, uint32_t utid);

/* Ends what is still open. */
int tracker_finish(StateTracker *tracker);
void tracker_free(StateTracker *tracker);
