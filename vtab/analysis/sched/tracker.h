/* Turns switches and wake-ups, in time order, into states and stays. What it did not see, it leaves as a gap. */
#pragma once

#include "vtab/analysis/sched/scheduling.h"

typedef struct {
  int64_t ts;
  uint32_t waker; /* or NO_ID */
  uint32_t waker_state;
  int8_t in_interrupt;
  bool is_creation;
} Wakeup;

typedef struct {
  uint32_t state, stay;       /* the open ones, or NO_ID */
  uint32_t cut_sleep;         /* the sleep that an early wake-up ended, while a later one may yet disprove that */
  Wakeup early;               /* one that came while the thread still ran; its ts is NO_VALUE if none did */
  bool awaits_out, awaits_in; /* a SWITCH record will repeat what a tracepoint said */
  bool is_followed;           /* it was seen leaving a CPU, or has SWITCH records of its own */
} ThreadTrack;

/* Start with only `scheduling` set. */
typedef struct {
  Scheduling *scheduling;
  ARRAY(ThreadTrack) threads;
  IdArray stay_by_cpu;
  uint32_t suspect_states; /* records were lost after the states below this id began */
  bool has_withdrawn_states;
} StateTracker;

/* A moment on a CPU, which may be NO_CPU. `sample` is NO_ID for a SWITCH record. */
typedef struct {
  int64_t ts;
  uint16_t cpu;
  uint32_t sample;
} Moment;

/* `utid` may be NO_ID for whoever is on that CPU. */
int tracker_switch_out(StateTracker *tracker, Moment at, uint32_t utid, uint16_t state);
int tracker_switch_in(StateTracker *tracker, Moment at, uint32_t utid, int64_t priority);

/* The start of a wake-up (sched_waking), and its end (sched_wakeup). */
int tracker_wake(StateTracker *tracker, Moment at, uint32_t utid, Wakeup wakeup);
int tracker_finish_waking(StateTracker *tracker, Moment at, uint32_t utid, Wakeup wakeup);

int tracker_lose(StateTracker *tracker, uint16_t cpu);
int tracker_follow(StateTracker *tracker, uint32_t utid);

/* The state in which a sample saw the thread leave its CPU, if that is still its latest; otherwise NULL. */
ThreadState *tracker_left_in(const StateTracker *tracker, uint32_t utid);

/* Ends what is still open. */
int tracker_finish(StateTracker *tracker);
void tracker_free(StateTracker *tracker);
