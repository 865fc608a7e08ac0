#include "vtab/profile/tasks.h"

static Key key_of_task(int32_t pid, int32_t tid) {
  return (Key){(uint32_t)tid, tid == EXITED_TID ? (uint32_t)pid + 1 : 0};
}

static Thread *thread_of(const Tasks *tasks, uint32_t utid) { return &tasks->profile->threads.items[utid]; }

static Process *process_of(const Tasks *tasks, uint32_t utid) {
  return &tasks->profile->processes.items[thread_of(tasks, utid)->upid];
}

/* Records that describe the state before the recording have time 0. */
static int64_t known_time(int64_t time) { return time ? time : NO_VALUE; }

static int process_add(Tasks *tasks, int32_t pid, uint32_t *upid) {
  *upid = tasks->profile->processes.count;
  TRY(array_push(&tasks->profile->processes,
                 (Process){.pid = pid, .parent_upid = NO_ID, .start_ts = NO_VALUE, .end_ts = NO_VALUE}));
  return map_put(&tasks->process_by_pid, key_of_task(pid, pid), *upid);
}

static int process_find(Tasks *tasks, int32_t pid, uint32_t *upid) {
  *upid = map_get(&tasks->process_by_pid, key_of_task(pid, pid));
  return *upid == NO_ID ? process_add(tasks, pid, upid) : SQLITE_OK;
}

static int thread_add(Tasks *tasks, uint32_t upid, int32_t tid, int64_t since, uint32_t *utid) {
  Profile *profile = tasks->profile;
  Key key = key_of_task(profile->processes.items[upid].pid, tid);
  Thread thread = {.tid = tid, .upid = upid, .start_ts = NO_VALUE, .end_ts = NO_VALUE};
  thread.previous_owner = map_get(&profile->thread_by_tid, key);
  thread.owner_since = thread.previous_owner == NO_ID ? NO_VALUE : since;
  *utid = profile->threads.count;
  TRY(array_push(&profile->threads, thread));
  return map_put(&profile->thread_by_tid, key, *utid);
}

int tasks_thread(Tasks *tasks, int32_t pid, int32_t tid, int64_t time, uint32_t *utid) {
  *utid = map_get(&tasks->profile->thread_by_tid, key_of_task(pid, tid));
  if (*utid != NO_ID && (*utid == IDLE_TASK || pid == EXITED_TID || process_of(tasks, *utid)->pid == pid))
    return SQLITE_OK;
  uint32_t upid;
  TRY(process_find(tasks, pid, &upid));
  return thread_add(tasks, upid, tid, time, utid);
}

static void thread_rename(Tasks *tasks, uint32_t utid, const char *name) {
  thread_of(tasks, utid)->name = name;
  if (thread_of(tasks, utid)->tid == process_of(tasks, utid)->pid) process_of(tasks, utid)->name = name;
}

int tasks_add_idle(Tasks *tasks) {
  uint32_t utid;
  const char *name;
  TRY(tasks_thread(tasks, 0, 0, NO_VALUE, &utid));
  TRY(strings_format(&tasks->profile->strings, &name, "swapper"));
  thread_rename(tasks, utid, name);
  return SQLITE_OK;
}

static int apply_fork(Tasks *tasks, const TaskChange *change) {
  Profile *profile = tasks->profile;
  int64_t time = known_time(change->time);
  bool is_process = change->pid == change->tid;
  uint32_t parent, upid, utid;
  if (change->synthesized) { /* the task's name and maps follow in records of their own */
    TRY(tasks_thread(tasks, change->pid, change->tid, time, &utid));
    if (!is_process) return SQLITE_OK;
    TRY(process_find(tasks, change->parent_pid, &upid));
    process_of(tasks, utid)->parent_upid = upid;
    return SQLITE_OK;
  }
  TRY(tasks_thread(tasks, change->parent_pid, change->parent_tid, time, &parent));
  TRY(is_process ? process_add(tasks, change->pid, &upid) : process_find(tasks, change->pid, &upid));
  if (is_process) {
    Process *process = &profile->processes.items[upid];
    spaces_freeze(&tasks->memory->spaces);
    process->space = process_of(tasks, parent)->space;
    process->jit_space = process_of(tasks, parent)->jit_space;
    process->parent_upid = thread_of(tasks, parent)->upid;
    process->start_ts = time;
  }
  TRY(thread_add(tasks, upid, change->tid, time, &utid));
  thread_of(tasks, utid)->start_ts = thread_of(tasks, utid)->owner_since = time;
  if (parent != IDLE_TASK) thread_rename(tasks, utid, thread_of(tasks, parent)->name);
  return SQLITE_OK;
}

static int apply_to_thread(Tasks *tasks, const TaskChange *change) {
  uint32_t utid;
  TRY(tasks_thread(tasks, change->pid, change->tid, change->time, &utid));
  Thread *thread = thread_of(tasks, utid);
  Process *process = process_of(tasks, utid);
  if (change->kind == CHANGE_EXIT) {
    thread->end_ts = known_time(change->time);
    /* Threads can outlive the main one; the process ends with the last. */
    if (thread->tid == process->pid || process->end_ts != NO_VALUE) process->end_ts = thread->end_ts;
    return SQLITE_OK;
  }
  if (change->kind == CHANGE_EXEC) {
    process->space = process->jit_space = EMPTY_SPACE;
    /* Another thread that calls exec ends the main one and goes on under its tid. */
    thread->end_ts = process->end_ts = NO_VALUE;
  }
  thread_rename(tasks, utid, change->name);
  return SQLITE_OK;
}

static int apply_map(Tasks *tasks, const TaskChange *change) {
  if (change->mode == MODE_KERNEL) return memory_map_kernel(tasks->memory, change);
  if (change->mode == MODE_GUEST_KERNEL || change->mode == MODE_GUEST_USER) return SQLITE_OK;
  uint32_t upid;
  TRY(process_find(tasks, change->pid, &upid));
  Process *process = &tasks->profile->processes.items[upid];
  return memory_map_user(tasks->memory, change->kind == CHANGE_JIT_CODE ? &process->jit_space : &process->space,
                         change);
}

int tasks_apply(Tasks *tasks, const TaskChange *change) {
  if (change->kind == CHANGE_MAP || change->kind == CHANGE_KERNEL_SYMBOL || change->kind == CHANGE_JIT_CODE)
    return apply_map(tasks, change);
  if (change->tid == 0) return SQLITE_OK; /* also any task outside the recorder's pid namespace */
  return change->kind == CHANGE_FORK ? apply_fork(tasks, change) : apply_to_thread(tasks, change);
}

Context tasks_context(Tasks *tasks, uint32_t utid) {
  spaces_freeze(&tasks->memory->spaces);
  Context context = {.utid = utid, .kernel_space = tasks->memory->kernel_space};
  if (utid != NO_ID) {
    context.user_space = process_of(tasks, utid)->space;
    context.jit_space = process_of(tasks, utid)->jit_space;
    context.comm = thread_of(tasks, utid)->name;
  }
  return context;
}

uint32_t thread_at(const Profile *profile, int32_t tid, int64_t ts) {
  uint32_t utid = map_get(&profile->thread_by_tid, key_of_task(tid, tid));
  while (utid != NO_ID && profile->threads.items[utid].owner_since > ts) {
    utid = profile->threads.items[utid].previous_owner;
  }
  return utid;
}

int thread_add_unrecorded(Profile *profile, int32_t tid, bool is_local, uint32_t *utid) {
  *utid = profile->threads.count;
  TRY(array_push(&profile->threads, (Thread){tid, NO_ID, NULL, NO_VALUE, NO_VALUE, NO_VALUE, NO_ID}));
  if (!is_local) return SQLITE_OK;
  uint32_t owner = map_get(&profile->thread_by_tid, key_of_task(tid, tid));
  if (owner == NO_ID) return map_put(&profile->thread_by_tid, key_of_task(tid, tid), *utid);
  while (profile->threads.items[owner].previous_owner != NO_ID) owner = profile->threads.items[owner].previous_owner;
  profile->threads.items[owner].previous_owner = *utid;
  return SQLITE_OK;
}
