#include "vtab/analysis/sched/threads.h"

static Key key_of_tid(int32_t tid) { return (Key){(uint32_t)tid}; }

static int add_thread(Threads *threads, Thread thread) {
  TRY(array_push(&threads->list, thread));
  if (thread.upid != NO_ID || thread.is_outsider) return SQLITE_OK;
  return map_put(&threads->unrecorded, key_of_tid(thread.tid), threads->list.count - 1);
}

/* The exiting threads of all processes share EXITED_TID, so that tid identifies none of them. */
static bool owns_its_tid(const Model *model, const Thread *thread) {
  return thread->upid != NO_ID && (thread->tid != EXITED_TID || model->processes.items[thread->upid].pid == EXITED_TID);
}

int threads_init(Threads *threads, const Model *model) {
  for (uint32_t utid = 0; utid < model->threads.count; utid++) {
    const Thread *thread = &model->threads.items[utid];
    TRY(add_thread(threads, *thread));
    if (owns_its_tid(model, thread)) TRY(array_push(&threads->owners, (Keyed){(uint32_t)thread->tid, utid}));
  }
  const Keyed *owners = threads->owners.items;
  uint32_t count = threads->owners.count;
  TRY(keyed_sort(threads->owners.items, count));
  if (!(threads->since = items_new(count, sizeof *threads->since))) return SQLITE_NOMEM;
  for (uint32_t i = count; i-- > 0;) {
    bool is_last = i + 1 == count || owners[i + 1].key != owners[i].key;
    threads->since[i] =
        MIN(model->threads.items[owners[i].id].owner_since, is_last ? INT64_MAX : threads->since[i + 1]);
    if (is_last) TRY(map_put(&threads->last_owner, (Key){owners[i].key}, i));
  }
  return SQLITE_OK;
}

void threads_free(Threads *threads) {
  array_free(&threads->list);
  array_free(&threads->owners);
  sqlite3_free(threads->since);
  map_free(&threads->last_owner);
  map_free(&threads->unrecorded);
}

uint32_t thread_at(const Threads *threads, int32_t tid, int64_t ts) {
  uint32_t last = map_get(&threads->last_owner, key_of_tid(tid));
  if (last == NO_ID) return map_get(&threads->unrecorded, key_of_tid(tid));
  if (threads->since[last] <= ts) return threads->owners.items[last].id;
  uint32_t first = keyed_count_below(threads->owners.items, last, (uint32_t)tid), low = first;
  while (low < last) {
    uint32_t middle = low + (last - low) / 2;
    if (threads->since[middle] <= ts) {
      low = middle + 1;
    } else {
      last = middle;
    }
  }
  return low == first ? map_get(&threads->unrecorded, key_of_tid(tid)) : threads->owners.items[low - 1].id;
}

int threads_find_or_add(Threads *threads, int32_t tid, int64_t ts, uint32_t *utid) {
  *utid = thread_at(threads, tid, ts);
  return *utid == NO_ID ? threads_add_unrecorded(threads, tid, false, utid) : SQLITE_OK;
}

bool tid_is_settled(const Threads *threads, int32_t tid, int64_t ts) {
  uint32_t last = map_get(&threads->last_owner, key_of_tid(tid));
  return last == NO_ID || threads->since[last] <= ts;
}

int threads_add_unrecorded(Threads *threads, int32_t tid, bool is_outsider, uint32_t *utid) {
  *utid = threads->list.count;
  return add_thread(threads, (Thread){tid, NO_ID, NULL, NO_VALUE, NO_VALUE, NO_VALUE, .is_outsider = is_outsider});
}
