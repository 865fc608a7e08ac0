#include "vtab/model/builder/builder.h"

/* Threads in the last stage of their exit all have the tid -1, so they are told apart by their process. */
static Key key_of_task(uint32_t run, int32_t pid, int32_t tid) {
  return (Key){(uint64_t)run << 32 | (uint32_t)tid, tid == EXITED_TID ? (uint32_t)pid + 1 : 0};
}

static Thread *thread_of(const Builder *builder, uint32_t utid) { return &builder->model->threads.items[utid]; }

static Process *process_of(const Builder *builder, uint32_t utid) {
  return &builder->model->processes.items[thread_of(builder, utid)->upid];
}

static ProcessMemory *memory_of(const Builder *builder, uint32_t utid) {
  return &builder->processes.items[thread_of(builder, utid)->upid];
}

static int64_t known_time(int64_t time) { return time ? time : NO_VALUE; }

static int process_add(Builder *builder, Task task, uint32_t *upid) {
  *upid = builder->model->processes.count;
  while (builder->processes.count <= *upid) TRY(array_push(&builder->processes, (ProcessMemory){0}));
  TRY(array_push(&builder->model->processes,
                 (Process){.pid = task.pid, .parent_upid = NO_ID, .start_ts = NO_VALUE, .end_ts = NO_VALUE}));
  return map_put(&builder->process_by_pid, key_of_task(task.run, task.pid, task.pid), *upid);
}

int builder_find_process(Builder *builder, Task task, uint32_t *upid) {
  *upid = map_get(&builder->process_by_pid, key_of_task(task.run, task.pid, task.pid));
  return *upid == NO_ID ? process_add(builder, task, upid) : SQLITE_OK;
}

static int thread_add(Builder *builder, Task task, uint32_t upid, uint32_t *utid) {
  Key key = key_of_task(task.run, task.pid, task.tid);
  Thread thread = {.tid = task.tid, .upid = upid, .start_ts = NO_VALUE, .end_ts = NO_VALUE};
  thread.owner_since = map_get(&builder->thread_by_tid, key) == NO_ID ? NO_VALUE : task.time;
  *utid = builder->model->threads.count;
  TRY(array_push(&builder->model->threads, thread));
  return map_put(&builder->thread_by_tid, key, *utid);
}

/* Finds the thread that has this tid now, and adds it if there is none. */
static int find_thread(Builder *builder, Task task, uint32_t *utid) {
  *utid = map_get(&builder->thread_by_tid, key_of_task(task.run, task.pid, task.tid));
  if (*utid != NO_ID &&
      (thread_of(builder, *utid)->is_idle || task.pid == EXITED_TID || process_of(builder, *utid)->pid == task.pid))
    return SQLITE_OK;
  uint32_t upid;
  TRY(builder_find_process(builder, task, &upid));
  return thread_add(builder, task, upid, utid);
}

static void thread_rename(Builder *builder, uint32_t utid, const char *name) {
  thread_of(builder, utid)->name = name;
  if (thread_of(builder, utid)->tid == process_of(builder, utid)->pid) process_of(builder, utid)->name = name;
}

int builder_add_idle_task(Builder *builder, uint32_t run) {
  uint32_t utid;
  const char *name;
  TRY(find_thread(builder, (Task){run, .time = NO_VALUE}, &utid));
  TRY(strings_format(builder->model->strings, &name, "swapper"));
  thread_of(builder, utid)->is_idle = true;
  thread_rename(builder, utid, name);
  return SQLITE_OK;
}

static int introduce(Builder *builder, Task task, Task parent) {
  uint32_t utid, upid;
  TRY(find_thread(builder, task, &utid));
  if (task.pid != task.tid) return SQLITE_OK;
  TRY(builder_find_process(builder, parent, &upid));
  process_of(builder, utid)->parent_upid = upid;
  return SQLITE_OK;
}

int builder_fork(Builder *builder, Task task, Task parent, bool was_running) {
  task.time = parent.time = known_time(task.time);
  if (was_running) return introduce(builder, task, parent);
  uint32_t parent_utid, upid, utid;
  bool is_process = task.pid == task.tid;
  TRY(find_thread(builder, parent, &parent_utid));
  TRY(is_process ? process_add(builder, task, &upid) : builder_find_process(builder, task, &upid));
  if (is_process) {
    spaces_freeze(&builder->model->spaces);
    builder->processes.items[upid] = *memory_of(builder, parent_utid);
    builder->model->processes.items[upid].parent_upid = thread_of(builder, parent_utid)->upid;
    builder->model->processes.items[upid].start_ts = task.time;
  }
  TRY(thread_add(builder, task, upid, &utid));
  thread_of(builder, utid)->start_ts = thread_of(builder, utid)->owner_since = task.time;
  thread_of(builder, utid)->cgroup_namespace = thread_of(builder, parent_utid)->cgroup_namespace;
  if (!thread_of(builder, parent_utid)->is_idle) thread_rename(builder, utid, thread_of(builder, parent_utid)->name);
  return SQLITE_OK;
}

int builder_rename(Builder *builder, Task task, const char *name, bool is_exec) {
  uint32_t utid;
  TRY(find_thread(builder, task, &utid));
  if (is_exec) {
    TRY(builder_append(builder, execs, (Exec){task.time, thread_of(builder, utid)->upid}));
    *memory_of(builder, utid) = (ProcessMemory){EMPTY_SPACE, EMPTY_SPACE};
    /* Another thread that calls exec ends the main one and goes on under its tid. */
    thread_of(builder, utid)->end_ts = process_of(builder, utid)->end_ts = NO_VALUE;
  }
  thread_rename(builder, utid, name);
  return SQLITE_OK;
}

int builder_enter_cgroup_namespace(Builder *builder, Task task, const char *name) {
  uint32_t utid;
  TRY(find_thread(builder, task, &utid));
  thread_of(builder, utid)->cgroup_namespace = name;
  return SQLITE_OK;
}

int builder_exit(Builder *builder, Task task) {
  uint32_t utid;
  TRY(find_thread(builder, task, &utid));
  Thread *thread = thread_of(builder, utid);
  Process *process = process_of(builder, utid);
  thread->end_ts = known_time(task.time);
  /* Threads can outlive the main one; the process ends with the last. */
  if (thread->tid == process->pid || process->end_ts != NO_VALUE) process->end_ts = thread->end_ts;
  return SQLITE_OK;
}

static bool contexts_are_equal(const Context *a, const Context *b) {
  return a->utid == b->utid && a->file == b->file && a->comm == b->comm && contexts_share_spaces(a, b) &&
         a->lacks_mappings == b->lacks_mappings && a->cgroup_namespace == b->cgroup_namespace;
}

int builder_find_context(Builder *builder, uint32_t file, const Task *task, uint32_t *context) {
  Model *model = builder->model;
  spaces_freeze(&model->spaces);
  Context now = {NO_ID, file, .kernel_space = builder->runs.items[model->files.items[file].run].kernel_space};
  if (task) {
    TRY(find_thread(builder, *task, &now.utid));
    now.user_space = memory_of(builder, now.utid)->space;
    now.jit_space = memory_of(builder, now.utid)->jit_space;
    now.lacks_mappings = memory_of(builder, now.utid)->lacks_mappings;
    now.comm = thread_of(builder, now.utid)->name;
    now.cgroup_namespace = thread_of(builder, now.utid)->cgroup_namespace;
  }
  if (*context != NO_ID && contexts_are_equal(chunked_at(&model->contexts, *context), &now)) return SQLITE_OK;
  *context = model->contexts.count;
  return chunked_push(&model->contexts, now);
}
