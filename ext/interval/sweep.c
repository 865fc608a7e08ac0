#include "ext/interval/sweep.h"

#include "vtab/base/sort.h"

/* One set's part of the sweep. */
typedef struct {
  const IntervalSet *set;
  Keyed *order; /* by partition, which is the key, then by start */
  uint32_t next;
  IdArray begun; /* those that have ended are removed only when an overlap needs the list */
  int64_t last;  /* the last moment that any of them holds */
} Lane;

typedef struct {
  Lane lanes[MAX_SETS];
  int count;
  IdArray *members;
  uint64_t steps;
  Job *job;
} Sweep;

static int lane_sort(Lane *lane) {
  const IntervalSet *set = lane->set;
  Keyed *order = lane->order = items_new(set->count, sizeof *order);
  if (!order) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < set->count; i++) order[i] = (Keyed){sort_key_of(interval_at(set, i).ts), i};
  TRY(keyed_sort(order, set->count));
  for (uint32_t i = 0; i < set->count; i++) order[i].key = set->partitions ? set->partitions[order[i].id] : 0;
  return keyed_sort(order, set->count);
}

/* The lane whose next interval comes first; NULL at the end. */
static Lane *earliest_lane(Sweep *sweep) {
  Lane *earliest = NULL;
  uint64_t partition = 0;
  int64_t ts = 0;
  for (Lane *lane = sweep->lanes; lane < sweep->lanes + sweep->count; lane++) {
    if (lane->next == lane->set->count) continue;
    Keyed next = lane->order[lane->next];
    int64_t start = interval_at(lane->set, next.id).ts;
    if (earliest && (next.key > partition || (next.key == partition && start >= ts))) continue;
    earliest = lane, partition = next.key, ts = start;
  }
  return earliest;
}

static bool lane_holds(const Lane *lane, int64_t ts) { return lane->begun.count && lane->last >= ts; }

static void lane_drop_ended(Lane *lane, int64_t ts) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < lane->begun.count; i++) {
    uint32_t index = lane->begun.items[i];
    if (interval_last(interval_at(lane->set, index)) >= ts) lane->begun.items[kept++] = index;
  }
  lane->begun.count = kept;
}

/* Adds every combination of the interval that `starter` has just begun with those that the others hold. */
static int add_overlaps(Sweep *sweep, const Lane *starter, int64_t ts) {
  uint32_t first[MAX_SETS] = {0}, place[MAX_SETS] = {0};
  uint64_t size = (uint64_t)sweep->count;
  for (int i = 0; i < sweep->count; i++) {
    if (!lane_holds(&sweep->lanes[i], ts)) return SQLITE_OK;
  }
  for (int i = 0; i < sweep->count; i++) {
    Lane *lane = &sweep->lanes[i];
    if (lane != starter) lane_drop_ended(lane, ts);
    place[i] = first[i] = lane == starter ? lane->begun.count - 1 : 0;
    size *= lane->begun.count - first[i];
    if (sweep->members->count + size > MAX_OVERLAP_MEMBERS) {
      return job_fail(sweep->job, "the intersection has more than %d rows, which is the limit for %d sets; add keys",
                      MAX_OVERLAP_MEMBERS / sweep->count, sweep->count);
    }
  }
  TRY(array_reserve(sweep->members, sweep->members->count + size));
  for (int turning = 0; turning >= 0;) {
    TRY(job_poll_at(sweep->job, sweep->steps++));
    for (int i = 0; i < sweep->count; i++)
      sweep->members->items[sweep->members->count++] = sweep->lanes[i].begun.items[place[i]];
    for (turning = sweep->count - 1; turning >= 0 && ++place[turning] == sweep->lanes[turning].begun.count; turning--)
      place[turning] = first[turning];
  }
  return SQLITE_OK;
}

static int sweep_run(Sweep *sweep) {
  for (int i = 0; i < sweep->count; i++) {
    TRY(job_poll(sweep->job));
    TRY(lane_sort(&sweep->lanes[i]));
  }
  uint64_t partition = 0;
  for (Lane *lane; (lane = earliest_lane(sweep));) {
    Keyed next = lane->order[lane->next++];
    Interval interval = interval_at(lane->set, next.id);
    for (int i = 0; next.key != partition && i < sweep->count; i++) sweep->lanes[i].begun.count = 0;
    partition = next.key;
    if (!lane_holds(lane, interval.ts)) lane->begun.count = 0;
    lane->last = lane->begun.count ? MAX(lane->last, interval_last(interval)) : interval_last(interval);
    TRY(job_poll_at(sweep->job, sweep->steps++));
    TRY(array_push(&lane->begun, next.id));
    TRY(add_overlaps(sweep, lane, interval.ts));
  }
  return SQLITE_OK;
}

int intervals_intersect(const IntervalSet *sets, int set_count, IdArray *members, Job *job) {
  Sweep sweep = {.count = set_count, .members = members, .job = job};
  for (int i = 0; i < set_count; i++) sweep.lanes[i].set = &sets[i];
  int rc = sweep_run(&sweep);
  for (int i = 0; i < set_count; i++) {
    sqlite3_free(sweep.lanes[i].order);
    array_free(&sweep.lanes[i].begun);
  }
  return rc;
}
