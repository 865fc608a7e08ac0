#include "vtab/import/perf/timeline.h"

#include "vtab/base/sort.h"
#include "vtab/import/perf/intake.h"
#include "vtab/import/perf/jit_dumps.h"
#include "vtab/import/perf/mappings.h"

/* A stretch is consecutive samples that are already in time order, as those of one ring buffer are. Merging the
 * stretches is faster than sorting the samples. */
typedef struct {
  int64_t order; /* of `next` */
  uint32_t next, end;
} Stretch;

/* The context of a Sampled, valid while no change has been applied. */
typedef struct {
  uint32_t context, changes_applied;
} Recent;

typedef struct {
  Survey *survey;
  Builder *builder;
  Job *job;
  SurveyMark start, end;
  Mapper mapper;
  IdColumn *order;
  ARRAY(Stretch) heap;
  ARRAY(Keyed) changes; /* of the survey, in time order */
  uint32_t changes_applied;
  int64_t next_change; /* no change that is still to be applied comes before this time */
  Recent *recent;
} Timeline;

static inline bool stretch_precedes(const Stretch *a, const Stretch *b) {
  return a->order < b->order || (a->order == b->order && a->next < b->next);
}

static inline void sift_down(Stretch *heap, uint32_t count, uint32_t at) {
  Stretch stretch = heap[at];
  for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && stretch_precedes(&heap[child + 1], &heap[child]);
    if (!stretch_precedes(&heap[child], &stretch)) break;
    heap[at] = heap[child];
  }
  heap[at] = stretch;
}

static int find_stretches(Timeline *timeline) {
  const Model *model = timeline->builder->model;
  for (uint32_t start = timeline->start.samples, end = start + 1; end <= timeline->end.samples; end++) {
    if (end < timeline->end.samples && sample_ts(model, end - 1) <= sample_ts(model, end)) continue;
    TRY(array_push(&timeline->heap, (Stretch){sample_ts(model, start), start, end}));
    start = end;
  }
  for (uint32_t at = timeline->heap.count / 2; at-- > 0;) sift_down(timeline->heap.items, timeline->heap.count, at);
  return SQLITE_OK;
}

static int list_change(Timeline *timeline, uint32_t id) {
  return array_push(&timeline->changes, (Keyed){sort_key_of(timeline->survey->changes.items[id].order), id});
}

/* perf starts each file with records of what is already running, and gives them the time 0. In a run's later files,
 * they describe the moment at which the previous file ended, so they get that time. */
static void date_synthesized(Survey *survey, const SurveyedFile *file, int64_t ts) {
  for (uint32_t i = file->start.changes; i < file->end.changes; i++) {
    OrderedChange *ordered = &survey->changes.items[i];
    if (ordered->order) continue;
    ordered->order = ordered->change.time = ts;
    ordered->change.synthesized = true;
  }
}

/* A task may be forked or renamed after a file's last sample. */
static int64_t end_of(const Survey *survey, const SurveyedFile *file) {
  int64_t ts = file->last_ts;
  for (uint32_t i = file->start.changes; i < file->end.changes; i++) ts = MAX(ts, survey->changes.items[i].order);
  return ts;
}

static int order_changes(Timeline *timeline, const SurveyedFile *files, uint32_t count) {
  int64_t latest_ts = 0;
  for (uint32_t i = 1; i < count; i++) {
    latest_ts = MAX(latest_ts, end_of(timeline->survey, &files[i - 1]));
    date_synthesized(timeline->survey, &files[i], latest_ts);
  }
  for (uint32_t i = timeline->start.changes; i < timeline->end.changes; i++) {
    TRY(list_change(timeline, i));
    TRY(runtimes_foresee(&timeline->mapper.runtimes, &timeline->survey->changes.items[i].change));
  }
  uint32_t first_of_jit = timeline->survey->changes.count;
  TRY(jit_dumps_read(timeline->survey, timeline->start, timeline->end));
  for (uint32_t i = first_of_jit; i < timeline->survey->changes.count; i++) TRY(list_change(timeline, i));
  return keyed_sort(timeline->changes.items, timeline->changes.count);
}

static int apply_change(Timeline *timeline, const OrderedChange *ordered) {
  const TaskChange *change = &ordered->change;
  if (change->kind >= CHANGE_MAP) return mapper_apply(&timeline->mapper, ordered->recording, change);
  if (change->tid == 0) return SQLITE_OK; /* the idle task, or a task outside perf's pid namespace */
  Task task = {timeline->mapper.run, change->pid, change->tid, change->time};
  if (change->kind == CHANGE_EXIT) return builder_exit(timeline->builder, task);
  if (change->kind == CHANGE_NAMESPACES) return builder_enter_cgroup_namespace(timeline->builder, task, change->name);
  if (change->kind == CHANGE_NAME) return builder_rename(timeline->builder, task, change->name, false);
  Task parent = {task.run, change->parent_pid, change->parent_tid};
  TRY(change->kind == CHANGE_EXEC ? builder_rename(timeline->builder, task, change->name, true)
                                  : builder_fork(timeline->builder, task, parent, change->synthesized));
  return runtimes_follow(&timeline->mapper.runtimes, change);
}

/* Applies the changes that precede the sample at this time and place in the file. */
static int apply_changes(Timeline *timeline, int64_t order, uint32_t position) {
  for (; timeline->changes_applied < timeline->changes.count; timeline->changes_applied++) {
    const OrderedChange *next = &timeline->survey->changes.items[timeline->changes.items[timeline->changes_applied].id];
    timeline->next_change = next->order;
    if (next->order > order || (next->order == order && next->samples_before > position)) return SQLITE_OK;
    TRY(job_poll_at(timeline->job, timeline->changes_applied));
    TRY(apply_change(timeline, next));
  }
  timeline->next_change = INT64_MAX;
  return SQLITE_OK;
}

static int refresh_context(Timeline *timeline, const Sampled *sampled, int64_t time, Recent *recent) {
  Task task = {timeline->mapper.run, sampled->pid, sampled->tid, time};
  recent->changes_applied = timeline->changes_applied;
  return builder_find_context(timeline->builder, sampled->file, sampled->has_tid ? &task : NULL, &recent->context);
}

static uint32_t count_untimed(const Timeline *timeline) {
  const Sampled *sampled = timeline->survey->sampled.items;
  bool has_untimed = false;
  uint32_t count = 0;
  for (uint32_t i = timeline->start.sampled; i < timeline->end.sampled; i++) has_untimed |= !sampled[i].has_time;
  for (uint32_t row = timeline->start.samples; has_untimed && row < timeline->end.samples; row++)
    count += !sampled[intake_sampled(timeline->builder->model, row)].has_time;
  return count;
}

static int replay(Timeline *timeline) {
  Survey *survey = timeline->survey;
  const Model *model = timeline->builder->model;
  TRY(find_stretches(timeline));
  timeline->next_change = INT64_MIN;

  /* Samples without a time come first, since NULL sorts first. */
  uint32_t next_untimed = timeline->order->count, next_timed = next_untimed + count_untimed(timeline);
  TRY(chunked_resize(timeline->order, next_untimed + timeline->end.samples - timeline->start.samples));

  for (uint32_t step = 0; timeline->heap.count; step++) {
    Stretch *stretch = timeline->heap.items;
    TRY(job_poll_at(timeline->job, step));
    if (stretch->order >= timeline->next_change) TRY(apply_changes(timeline, stretch->order, stretch->next));
    uint32_t id = intake_sampled(model, stretch->next);
    const Sampled *sampled = &survey->sampled.items[id];
    Recent *recent = &timeline->recent[id - timeline->start.sampled];
    if (recent->changes_applied != timeline->changes_applied)
      TRY(refresh_context(timeline, sampled, stretch->order, recent));
    uint32_t place = sampled->has_time ? next_timed++ : next_untimed++;
    *chunked_at(timeline->order, place) = stretch->next;
    builder_set_moment(timeline->builder, stretch->next, sampled->has_time ? stretch->order : NO_VALUE,
                       recent->context);
    if (++stretch->next < stretch->end) {
      stretch->order = sample_ts(model, stretch->next);
    } else {
      *stretch = timeline->heap.items[--timeline->heap.count];
    }
    if (timeline->heap.count > 1) sift_down(timeline->heap.items, timeline->heap.count, 0);
  }
  return apply_changes(timeline, INT64_MAX, NO_ID);
}

static int begin_run(Timeline *timeline, const SurveyedFile *files, uint32_t count) {
  Survey *survey = timeline->survey;
  Mapper *mapper = &timeline->mapper;
  const TaskChange *kernel = &files->kernel;
  for (uint32_t i = 0; i < count; i++) {
    if (count > 1) TRY(mapper_add_build_ids(mapper, files[i].recording));
    if (!kernel->name) kernel = &files[i].kernel;
  }
  TRY(mapper_begin_run(mapper, files->recording, kernel, survey_follows_tasks(survey, files->recording)));
  runtimes_begin(&mapper->runtimes, timeline->builder, survey->sources, mapper->run);
  TRY(mapped_files_survey(&mapper->files, survey, files, count, mapper->host));
  for (uint32_t i = 0; i < count; i++) builder_join_run(timeline->builder, files[i].recording->file, mapper->run);
  for (uint32_t i = timeline->start.cgroups; i < timeline->end.cgroups; i++)
    TRY(builder_add_cgroup(timeline->builder, mapper->run, survey->cgroups.items[i]));
  for (uint32_t i = timeline->start.user_chains; i < timeline->end.user_chains; i++) {
    const UserChain *chain = &survey->user_chains.items[i];
    TRY(map_put(&survey->user_chain_by_cookie, key_of_user_chain(mapper->run, chain->tid, chain->cookie), i));
  }
  return builder_add_idle_task(timeline->builder, mapper->run);
}

static int play_run(Timeline *timeline, const SurveyedFile *files, uint32_t count) {
  TRY(begin_run(timeline, files, count));
  TRY(order_changes(timeline, files, count));
  return replay(timeline);
}

int timeline_replay(Survey *survey, const SurveyedFile *files, uint32_t count, IdColumn *order) {
  Builder *builder = survey->import->builder;
  Timeline timeline = {survey, builder, survey->import->job, files->start, files[count - 1].end, {builder}, order};
  timeline.recent = items_new_filled(timeline.end.sampled - timeline.start.sampled, sizeof(Recent), FILL_NO_ID);
  int rc = timeline.recent ? play_run(&timeline, files, count) : SQLITE_NOMEM;
  mapper_free(&timeline.mapper);
  array_free(&timeline.heap);
  array_free(&timeline.changes);
  sqlite3_free(timeline.recent);
  return rc;
}
