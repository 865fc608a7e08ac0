#include "vtab/profile/timeline.h"

#include "vtab/base/sort.h"

/* Samples that are already in order in the file, as those of one ring buffer are. Merging these beats sorting. */
typedef struct {
  int64_t order; /* of `next` */
  uint32_t next, end;
} Run;

/* The context of a Sampled, valid while no change has been applied. */
typedef struct {
  uint32_t context, changes_applied;
} Recent;

typedef struct {
  Survey *survey;
  Tasks *tasks;
  ARRAY(Run) heap;
  Keyed *changes; /* in time order */
  uint32_t changes_applied;
  Recent *recent;
} Timeline;

static inline bool run_precedes(const Run *a, const Run *b) {
  return a->order < b->order || (a->order == b->order && a->next < b->next);
}

static inline void sift_down(Run *heap, uint32_t count, uint32_t at) {
  Run run = heap[at];
  for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && run_precedes(&heap[child + 1], &heap[child]);
    if (!run_precedes(&heap[child], &run)) break;
    heap[at] = heap[child];
  }
  heap[at] = run;
}

static int find_runs(Timeline *timeline) {
  const int64_t *order = timeline->survey->order.items;
  uint32_t count = timeline->survey->order.count;
  for (uint32_t start = 0, end = 1; end <= count; end++) {
    if (end < count && order[end - 1] <= order[end]) continue;
    TRY(array_push(&timeline->heap, (Run){order[start], start, end}));
    start = end;
  }
  for (uint32_t at = timeline->heap.count / 2; at-- > 0;) sift_down(timeline->heap.items, timeline->heap.count, at);
  return SQLITE_OK;
}

/* Applies the changes that precede the sample at this time and place in the file. */
static inline int apply_changes(Timeline *timeline, int64_t order, uint32_t position, Job *job) {
  const Survey *survey = timeline->survey;
  for (; timeline->changes_applied < survey->changes.count; timeline->changes_applied++) {
    const OrderedChange *next = &survey->changes.items[timeline->changes[timeline->changes_applied].id];
    if (next->order > order || (next->order == order && next->samples_before > position)) break;
    TRY(job_poll_at(job, timeline->changes_applied));
    TRY(tasks_apply(timeline->tasks, &next->change));
  }
  return SQLITE_OK;
}

static int refresh_context(Timeline *timeline, const Sampled *sampled, int64_t time, Recent *recent) {
  Profile *profile = timeline->survey->profile;
  uint32_t utid = NO_ID;
  if (sampled->has_tid) TRY(tasks_thread(timeline->tasks, sampled->pid, sampled->tid, time, &utid));
  Context now = tasks_context(timeline->tasks, utid);
  const Context *last = recent->context == NO_ID ? NULL : &profile->contexts.items[recent->context];
  recent->changes_applied = timeline->changes_applied;
  if (last && last->utid == now.utid && last->comm == now.comm && last->user_space == now.user_space &&
      last->jit_space == now.jit_space && last->kernel_space == now.kernel_space) {
    return SQLITE_OK;
  }
  recent->context = profile->contexts.count;
  return array_push(&profile->contexts, now);
}

static int replay(Timeline *timeline, Job *job) {
  Survey *survey = timeline->survey;
  Samples *samples = &survey->profile->samples;
  for (uint32_t i = 0; i < survey->changes.count; i++) {
    timeline->changes[i] = (Keyed){sort_key_of(survey->changes.items[i].order), i};
  }
  TRY(keyed_sort(timeline->changes, survey->changes.count));
  TRY(find_runs(timeline));

  /* Samples without a time take the first ids, since NULL sorts first. */
  uint32_t next_untimed = 0, next_timed = 0;
  for (uint32_t i = 0; i < samples->count; i++)
    next_timed += !survey->sampled.items[survey->sampled_ids.items[i]].has_time;

  for (uint32_t step = 0; timeline->heap.count; step++) {
    Run *run = timeline->heap.items;
    TRY(job_poll_at(job, step));
    TRY(apply_changes(timeline, run->order, run->next, job));
    uint32_t *slot = &survey->sampled_ids.items[run->next];
    const Sampled *sampled = &survey->sampled.items[*slot];
    Recent *recent = &timeline->recent[*slot];
    if (recent->changes_applied != timeline->changes_applied)
      TRY(refresh_context(timeline, sampled, run->order, recent));
    *slot = sampled->has_time ? next_timed++ : next_untimed++;
    samples->ts[*slot] = sampled->has_time ? run->order : NO_VALUE;
    samples->context[*slot] = recent->context;
    if (++run->next < run->end) {
      run->order = survey->order.items[run->next];
    } else {
      *run = timeline->heap.items[--timeline->heap.count];
    }
    sift_down(timeline->heap.items, timeline->heap.count, 0);
  }
  return apply_changes(timeline, INT64_MAX, NO_ID, job);
}

int timeline_replay(Survey *survey, Tasks *tasks, Job *job) {
  Samples *samples = &survey->profile->samples;
  samples->count = survey->order.count;
  samples->ts = items_new(samples->count, sizeof *samples->ts);
  samples->context = items_new(samples->count, sizeof *samples->context);
  Timeline timeline = {survey, tasks, .changes = items_new(survey->changes.count, sizeof(Keyed)),
                       .recent = items_new_filled(survey->sampled.count, sizeof(Recent), FILL_NO_ID)};
  int rc =
      samples->ts && samples->context && timeline.changes && timeline.recent ? replay(&timeline, job) : SQLITE_NOMEM;
  array_free(&timeline.heap);
  sqlite3_free(timeline.changes);
  sqlite3_free(timeline.recent);
  return rc;
}
