/* How long each thread was in each state. */
#pragma once

#include "vtab/base/map.h"

typedef struct {
  uint32_t utid;
  uint16_t name; /* in Schedule.names */
  int64_t count, total_dur, max_dur, max_ts;
} StateTotal;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(StateTotal) list;
  Map by_thread_and_name;
} StateTotals;

/* Of equally long states, the earliest is the longest. */
static inline void state_total_merge(StateTotal *total, StateTotal more) {
  total->count += more.count;
  /* Only an edited saved file can have so much, since a thread's states do not overlap. */
  if (__builtin_add_overflow(total->total_dur, more.total_dur, &total->total_dur)) total->total_dur = INT64_MAX;
  if (more.max_dur < total->max_dur || (more.max_dur == total->max_dur && more.max_ts >= total->max_ts)) return;
  total->max_dur = more.max_dur;
  total->max_ts = more.max_ts;
}

static inline int state_totals_add(StateTotals *totals, uint32_t utid, uint16_t name, int64_t start, int64_t end) {
  int64_t dur = (int64_t)((uint64_t)end - (uint64_t)start);
  StateTotal one = {utid, name, 1, dur, dur, start};
  Key key = {(uint64_t)name << 32 | utid, 0};
  uint32_t id = map_get(&totals->by_thread_and_name, key);
  if (id != NO_ID) {
    state_total_merge(&totals->list.items[id], one);
    return SQLITE_OK;
  }
  TRY(array_push(&totals->list, one));
  return map_put(&totals->by_thread_and_name, key, totals->list.count - 1);
}

static inline void state_totals_free(StateTotals *totals) {
  array_free(&totals->list);
  map_free(&totals->by_thread_and_name);
}
