/* How long each thread was in each state. */
#pragma once

#include "vtab/base/map.h"

typedef struct {
  uint32_t utid;
  uint16_t name; /* in Schedule.names */
  int64_t count, total_dur, max_dur, max_ts;
} StateTotal;

enum { RECENT_TOTALS = 2048 };

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(StateTotal) list;
  Map by_thread_and_name;
  uint32_t recent[RECENT_TOTALS]; /* guesses at places in `list`, which spare most lookups */
} StateTotals;

/* Among equally long states, the earliest counts as the longest. */
static inline void state_total_merge(StateTotal *total, StateTotal more) {
  total->count += more.count;
  /* Only an edited saved file can overflow, since a thread's states do not overlap. */
  if (__builtin_add_overflow(total->total_dur, more.total_dur, &total->total_dur)) total->total_dur = INT64_MAX;
  if (more.max_dur < total->max_dur || (more.max_dur == total->max_dur && more.max_ts >= total->max_ts)) return;
  total->max_dur = more.max_dur;
  total->max_ts = more.max_ts;
}

/* Sets *id to the total's place in the list, where a new one has a count of 0. */
int state_totals_find(StateTotals *totals, uint32_t utid, uint16_t name, uint32_t *id);

static inline int state_totals_add(StateTotals *totals, uint32_t utid, uint16_t name, int64_t start, int64_t end) {
  enum { USUAL_NAMES = 11 };
  uint32_t *id = &totals->recent[(utid * USUAL_NAMES + name) % RECENT_TOTALS];
  if (*id >= totals->list.count || totals->list.items[*id].utid != utid || totals->list.items[*id].name != name)
    TRY(state_totals_find(totals, utid, name, id));
  int64_t dur = (int64_t)((uint64_t)end - (uint64_t)start);
  state_total_merge(&totals->list.items[*id], (StateTotal){utid, name, 1, dur, dur, start});
  return SQLITE_OK;
}

void state_totals_free(StateTotals *totals);
