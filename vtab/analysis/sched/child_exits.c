#include "vtab/analysis/sched/child_exits.h"

/* The longest time from a child's EXIT record to the end of its parent's sleep. In that time the child frees its
 * memory, and the parent waits for a CPU. */
enum { LONGEST_EXIT_NS = 100 * 1000 * 1000 };

static int compare_exits(const void *left, const void *right) {
  const ChildExit *a = left, *b = right;
  if (a->parent_upid != b->parent_upid) return COMPARE(a->parent_upid, b->parent_upid);
  return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->utid, b->utid);
}

/* `has_states` has a flag for each process. */
static int list_exits(ChildExits *exits, const Model *model, const Scheduling *scheduling, bool *has_states, Job *job) {
  const Schedule *schedule = scheduling->schedule;
  for (uint32_t i = 0; i < schedule->states.count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t upid = scheduling->threads.list.items[chunked_at(&schedule->states, i)->utid].upid;
    if (upid != NO_ID) has_states[upid] = true;
  }
  for (uint32_t utid = 0; utid < model->threads.count; utid++) {
    TRY(job_poll_at(job, utid));
    const Thread *thread = &model->threads.items[utid];
    if (thread->upid == NO_ID) continue;
    const Process *child = &model->processes.items[thread->upid];
    if (thread->tid == child->pid && child->end_ts != NO_VALUE && child->parent_upid != NO_ID &&
        has_states[child->parent_upid])
      TRY(array_push(exits, (ChildExit){child->end_ts, child->parent_upid, utid}));
  }
  items_sort(exits->items, exits->count, sizeof *exits->items, compare_exits);
  return SQLITE_OK;
}

int child_exits_find(ChildExits *exits, const Model *model, const Scheduling *scheduling, Job *job) {
  bool *has_states = items_new_filled(model->processes.count, sizeof *has_states, 0);
  int rc = has_states ? list_exits(exits, model, scheduling, has_states, job) : SQLITE_NOMEM;
  sqlite3_free(has_states);
  return rc;
}

const ChildExit *child_exit_ending(const ChildExits *exits, uint32_t upid, Period sleep) {
  const ChildExit bound = {sleep.end, upid, NO_ID};
  uint32_t low = 0;
  for (uint32_t high = exits->count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (compare_exits(&exits->items[middle], &bound) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const ChildExit *last = low ? &exits->items[low - 1] : NULL;
  bool ends_it = last && last->parent_upid == upid && last->ts > sleep.start && sleep.end - last->ts <= LONGEST_EXIT_NS;
  return ends_it ? last : NULL;
}
