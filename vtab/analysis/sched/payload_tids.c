#include "vtab/analysis/sched/payload_tids.h"

int payload_tids_learn(PayloadTids *tids, int64_t tid, uint32_t utid) {
  int32_t local = tids->threads->list.items[utid].tid;
  tids->is_in_namespace |= tid != local;
  return map_put(&tids->local_tids, (Key){(uint64_t)tid, 0}, (uint32_t)local);
}

static int find_thread(PayloadTids *tids, int32_t tid, int64_t ts, uint32_t *utid) {
  if (!tids->is_in_namespace || !tid) return threads_find_or_add(tids->threads, tid, ts, utid);
  Key key = {(uint64_t)tid, 0};
  uint32_t local = map_get(&tids->local_tids, key);
  if (local != NO_ID) return threads_find_or_add(tids->threads, (int32_t)local, ts, utid);
  *utid = map_get(&tids->outsiders, key);
  if (*utid != NO_ID) return SQLITE_OK;
  TRY(threads_add_unrecorded(tids->threads, tid, true, utid));
  return map_put(&tids->outsiders, key, *utid);
}

int payload_tids_look_up(PayloadTids *tids, int32_t tid, const TraceField *name, Bytes payload, int64_t ts,
                         FoundThread *found) {
  TRY(find_thread(tids, tid, ts, &found->utid));
  Thread *thread = &tids->threads->list.items[found->utid];
  Bytes text = thread->name || !name ? (Bytes){0} : trace_field_bytes(name, payload);
  if (text.left) TRY(strings_intern(tids->strings, (const char *)text.at, text.left, &thread->name));
  found->is_settled = tid_is_settled(tids->threads, thread->tid, ts);
  if (thread->name && found->is_settled) {
    tids->recent[tid % RECENT_TIDS].tid_plus_one = (uint32_t)tid + 1;
    tids->recent[tid % RECENT_TIDS].utid = found->utid;
  }
  return SQLITE_OK;
}

void payload_tids_free(PayloadTids *tids) {
  map_free(&tids->local_tids);
  map_free(&tids->outsiders);
}
