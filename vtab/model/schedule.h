/* What threads and CPUs were doing: the switches that a recording has, and the states that follow from them. */
#pragma once

#include "vtab/base/chunked.h"

/* A thread enters or leaves a CPU, or the kernel lost records at this time. */
typedef struct {
  int64_t time;
  int32_t tid, next_tid;
  uint16_t cpu;
  enum { SWITCH_IN, SWITCH_OUT, SWITCH_PREEMPTED, SWITCH_LOST } kind : 8;
  bool has_next;
} SwitchRecord;

typedef enum { STATE_RUNNING, STATE_RUNNABLE, STATE_BLOCKED, STATE_DEAD } StateKind;

typedef struct {
  const char *name; /* NULL if the kernel's bits have none */
  StateKind kind;
} StateName;

enum { NO_STATE = UINT16_MAX };

/* `name` is "Running" or the kernel's letters, and may be NULL. */
static inline StateName state_named(const char *name) {
  if (!name) return (StateName){NULL, STATE_BLOCKED};
  return (StateName){name, !strcmp(name, "Running") ? STATE_RUNNING
                           : *name == 'R'           ? STATE_RUNNABLE
                           : strpbrk(name, "XZx")   ? STATE_DEAD
                                                    : STATE_BLOCKED};
}

/* A span of time. `end` is NO_VALUE if its record was lost. Without `has_ended`, it is the end of the recording. */
typedef struct {
  int64_t start, end;
  bool has_ended;
} __attribute__((packed)) Period;

typedef struct {
  Period period;
  int8_t in_interrupt; /* whether an interrupt woke the thread; -1 if not known, or if nothing woke it */
  uint16_t name, cpu;
  bool is_creation;
  uint32_t utid;
  uint32_t waker, waker_state; /* for a state that a wake-up began */
  uint32_t sample;             /* at which the thread left the CPU */
} ThreadState;

/* One stay of a thread on a CPU, which is a row of the table sched. */
typedef struct {
  Period period;
  uint16_t cpu, end_state;
  int16_t priority; /* INT16_MIN if not known */
  uint32_t utid;
} Stay;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(StateName) names;
  CHUNKED(ThreadState) states; /* both in the order of their starts */
  CHUNKED(Stay) stays;
  bool has_wakeups;
} Schedule;

static inline StateKind state_kind(const Schedule *schedule, const ThreadState *state) {
  return schedule->names.items[state->name].kind;
}

static inline void schedule_free(Schedule *schedule) {
  array_free(&schedule->names);
  chunked_free(&schedule->states);
  chunked_free(&schedule->stays);
  schedule->has_wakeups = false;
}
