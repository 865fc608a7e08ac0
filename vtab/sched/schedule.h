/* What each thread and CPU was doing, from the scheduler's events. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/job.h"

struct Profile;

/* A SWITCH record, or the place where the kernel lost records. */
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

/* The first entries of Schedule.names. */
enum { NAME_RUNNING, NAME_RUNNABLE, NAME_PREEMPTED, NAME_SLEEPING, NAME_DEAD, NO_STATE = UINT16_MAX };

/* `end` is NO_VALUE if it was lost. Without `has_ended` it is the end of the recording. */
typedef struct {
  int64_t start, end;
  bool has_ended;
} __attribute__((packed)) Period;

typedef struct {
  Period period;
  int8_t in_interrupt; /* -1 if not known, or no wake-up */
  uint16_t name, cpu;
  bool is_creation;
  uint32_t utid;
  uint32_t waker, waker_state; /* for a state that a wake-up began */
  uint32_t sample;             /* at which the thread left the CPU */
} ThreadState;

/* A stay on a CPU. */
typedef struct {
  Period period;
  uint16_t cpu, end_state;
  int16_t priority; /* INT16_MIN if not known */
  uint32_t utid;
} Stay;

typedef struct {
  ARRAY(StateName) names;
  ARRAY(ThreadState) states; /* both in the order of their starts */
  ARRAY(Stay) stays;
  int64_t start, end; /* of the recording, samples included */
  bool has_wakeups;
  int64_t lost_ends, unreadable_events;
} Schedule;

/* Also adds the threads that only the scheduler's events name. */
int schedule_build(struct Profile *profile, Job *job);
void schedule_clear(struct Profile *profile);

static inline StateKind state_kind(const Schedule *schedule, const ThreadState *state) {
  return schedule->names.items[state->name].kind;
}
