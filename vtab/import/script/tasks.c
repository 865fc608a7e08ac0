/* Makes threads and processes of the printed names and ids. By default perf prints no pid, and then a thread has no
 * process. */
#include "vtab/base/sort.h"
#include "vtab/import/script/transcript.h"

typedef struct {
  const Transcript *transcript;
  Builder *builder;
  uint32_t idle_utid;
  Map threads, processes;
  Map first_threads; /* by pid, the task in which the process's main thread was last seen */
} TaskMaker;

/* The task, corrected by what only the whole text shows: whether it has tids at all, and each thread's process. */
static PrintedTask settled(const Transcript *transcript, uint32_t id) {
  PrintedTask task = transcript->tasks.items[id];
  if (task.whole && transcript->has_bare_names) return (PrintedTask){task.whole};
  uint32_t pid = task.has_tid && !task.has_pid ? map_get(&transcript->pid_by_tid, (Key){(uint32_t)task.tid}) : NO_ID;
  if (pid && pid != NO_ID) {
    task.pid = (int32_t)pid;
    task.has_pid = true;
  }
  return task;
}

static int find_process(TaskMaker *maker, int32_t pid, uint32_t *upid) {
  Key key = {(uint32_t)pid};
  if ((*upid = map_get(&maker->processes, key)) != NO_ID) return SQLITE_OK;
  uint32_t first = map_get(&maker->first_threads, key);
  const char *name = first == NO_ID ? NULL : maker->transcript->tasks.items[first].comm;
  *upid = maker->builder->model->processes.count;
  TRY(builder_append(maker->builder, processes, (Process){pid, NO_ID, name, NO_VALUE, NO_VALUE}));
  return map_put(&maker->processes, key, *upid);
}

static int find_thread(TaskMaker *maker, PrintedTask task, uint32_t *utid) {
  Key key = {(uint64_t)(uint32_t)task.pid << 32 | (uint32_t)task.tid, task.has_pid};
  *utid = task.tid ? map_get(&maker->threads, key) : maker->idle_utid;
  if (*utid != NO_ID) return SQLITE_OK;
  Thread thread = {task.tid, NO_ID, task.comm, NO_VALUE, NO_VALUE, NO_VALUE};
  if (task.has_pid) TRY(find_process(maker, task.pid, &thread.upid));
  *utid = maker->builder->model->threads.count;
  TRY(builder_append(maker->builder, threads, thread));
  return map_put(&maker->threads, key, *utid);
}

/* A thread keeps its last name, so tasks are added starting with the one that was seen last. */
static int add_tasks(TaskMaker *maker, Keyed *order, uint32_t *contexts) {
  const Transcript *transcript = maker->transcript;
  uint32_t count = transcript->tasks.count;
  for (uint32_t i = 0; i < count; i++) order[i] = (Keyed){transcript->tasks.items[i].last_sample, i};
  TRY(keyed_sort(order, count));
  for (uint32_t i = 0; i < count; i++) {
    PrintedTask task = settled(transcript, order[i].id);
    if (task.has_pid && task.pid == task.tid)
      TRY(map_put(&maker->first_threads, (Key){(uint32_t)task.pid}, order[i].id));
  }
  while (count--) {
    PrintedTask task = settled(transcript, order[count].id);
    Context context = {NO_ID, transcript->file, .comm = task.comm};
    TRY(job_poll_at(maker->builder->job, count));
    if (task.has_tid) TRY(find_thread(maker, task, &context.utid));
    contexts[order[count].id] = maker->builder->model->contexts.count;
    TRY(builder_append_chunked(maker->builder, contexts, context));
  }
  return SQLITE_OK;
}

int transcript_add_tasks(const Transcript *transcript, const Import *import, uint32_t *contexts) {
  TaskMaker maker = {transcript, import->builder, import->builder->model->threads.count};
  TRY(import_begin_named_run(import, transcript->file, &(uint32_t){0}));
  Keyed *order = items_new(transcript->tasks.count, sizeof *order);
  int rc = order ? add_tasks(&maker, order, contexts) : SQLITE_NOMEM;
  sqlite3_free(order);
  map_free(&maker.threads);
  map_free(&maker.processes);
  map_free(&maker.first_threads);
  return rc;
}
