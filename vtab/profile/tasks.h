/* Threads and processes over time. Changes and samples must arrive in time order. */
#pragma once

#include "vtab/profile/memory.h"

/* Start with only `profile` and `memory` set, then call tasks_add_idle. */
typedef struct {
  Profile *profile;
  Memory *memory;
  Map process_by_pid; /* the last owner */
} Tasks;

int tasks_add_idle(Tasks *tasks);
int tasks_apply(Tasks *tasks, const TaskChange *change);

/* The thread that has this tid now, made if no record has introduced it. */
int tasks_thread(Tasks *tasks, int32_t pid, int32_t tid, int64_t time, uint32_t *utid);

/* The state of that thread now; `utid` may be NO_ID. */
Context tasks_context(Tasks *tasks, uint32_t utid);

/* After the load: the thread that had the tid at `ts`, or NO_ID. Samples can follow a thread's exit, so it keeps its
 * tid until another takes it. */
uint32_t thread_at(const Profile *profile, int32_t tid, int64_t ts);

/* After the load: adds a thread that no record introduced. With `is_local`, the tid is of the recorder's pid namespace
 * and becomes this thread's until its first known owner. */
int thread_add_unrecorded(Profile *profile, int32_t tid, bool is_local, uint32_t *utid);
