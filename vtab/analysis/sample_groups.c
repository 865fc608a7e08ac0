#include "vtab/analysis/sample_groups.h"

_Static_assert(sizeof(SampleGroup) == 3 * sizeof(int64_t) + 5 * sizeof(char *) + 6 * sizeof(uint32_t),
               "a SampleGroup has no padding");

enum {
  OF_CPU = 1 << KEY_SOCKET | 1 << KEY_CPU,
  OF_CONTEXT = 1 << KEY_FILE_ID | 1 << KEY_SOCKET | 1 << KEY_PID | 1 << KEY_TID | 1 << KEY_UPID | 1 << KEY_UTID |
               1 << KEY_PROCESS | 1 << KEY_COMM | 1 << KEY_CGROUP_NAMESPACE,
};

void sample_groups_start(SampleGroups *groups, const Model *model, ReportKeys keys) {
  *groups = (SampleGroups){model, keys, .bucket = model->start_ts};
  for (int i = 0; i < RECENT_TRAITS; i++) groups->recent[i].event = NO_ID;
}

void sample_groups_free(SampleGroups *groups) {
  array_free(&groups->list);
  map_free(&groups->ids);
}

static int64_t bucket_of(SampleGroups *groups, int64_t ts) {
  if (ts == NO_VALUE) return NO_VALUE;
  uint64_t width = (uint64_t)groups->keys.bucket_ns, time = (uint64_t)ts;
  if (time - (uint64_t)groups->bucket >= width)
    groups->bucket = (int64_t)(time - (time - (uint64_t)groups->model->start_ts) % width);
  return groups->bucket;
}

static inline SampleTraits traits_of(SampleGroups *groups, uint32_t sample, uint32_t event) {
  const Model *model = groups->model;
  ReportKeys keys = groups->keys;
  const uint64_t *cgroup = keys_have(keys, KEY_CGROUP) ? sample_field(model, sample, FIELD_CGROUP) : NULL;
  return (SampleTraits){keys_have(keys, KEY_TS) ? bucket_of(groups, sample_ts(model, sample)) : NO_VALUE,
                        cgroup ? *cgroup : 0,
                        keys.set & OF_CONTEXT ? *chunked_at(&model->samples.context, sample) : NO_ID,
                        event,
                        keys.set & OF_CPU ? sample_cpu(model, sample) : NO_CPU,
                        keys_have(keys, KEY_CPU_MODE) ? sample_mode(model, sample) : MODE_UNKNOWN};
}

static void add_task(const Model *model, ReportKeys keys, const Context *context, SampleGroup *group) {
  if (keys_have(keys, KEY_COMM)) group->comm = context->comm;
  if (keys_have(keys, KEY_CGROUP_NAMESPACE)) group->cgroup_namespace = context->cgroup_namespace;
  if (context->utid == NO_ID) return;
  const Thread *thread = &model->threads.items[context->utid];
  if (keys_have(keys, KEY_UTID)) group->utid = context->utid;
  if (keys_have(keys, KEY_TID)) group->tid = thread->tid;
  if (thread->upid == NO_ID) return;
  const Process *process = &model->processes.items[thread->upid];
  if (keys_have(keys, KEY_UPID)) group->upid = thread->upid;
  if (keys_have(keys, KEY_PID)) group->pid = process->pid;
  if (keys_have(keys, KEY_PROCESS)) group->process = process->name;
}

static SampleGroup group_of(const Model *model, ReportKeys keys, const SampleTraits *traits) {
  SampleGroup group = {traits->ts, NO_VALUE, NO_VALUE, .event = traits->event, NO_ID, NO_ID, NO_ID, NO_ID, NO_ID};
  uint32_t cgroup = traits->cgroup ? map_get(&model->cgroup_by_id, (Key){traits->cgroup}) : NO_ID;
  if (cgroup != NO_ID) group.cgroup = model->cgroups.items[cgroup].path;
  if (keys_have(keys, KEY_CPU) && traits->cpu != NO_CPU) group.cpu = traits->cpu;
  if (keys_have(keys, KEY_CPU_MODE)) group.cpu_mode = cpu_mode_names[traits->mode];
  if (traits->context == NO_ID) return group;
  const Context *context = chunked_at(&model->contexts, traits->context);
  if (keys_have(keys, KEY_FILE_ID)) group.file = context->file;
  if (keys_have(keys, KEY_SOCKET)) group.socket = file_socket(model, &model->files.items[context->file], traits->cpu);
  add_task(model, keys, context, &group);
  return group;
}

static int look_up(SampleGroups *groups, SampleTraits *traits) {
  SampleGroup group = group_of(groups->model, groups->keys, traits);
  Key key = key_of_bytes(&group, sizeof group);
  return map_intern(&groups->ids, key, &groups->list, &traits->group, group);
}

static inline bool traits_are_equal(const SampleTraits *a, const SampleTraits *b) {
  return a->context == b->context && a->event == b->event && a->ts == b->ts && a->cgroup == b->cgroup &&
         a->cpu == b->cpu && a->mode == b->mode;
}

int sample_groups_find(SampleGroups *groups, const uint32_t *samples, uint32_t *events, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    SampleTraits traits = traits_of(groups, samples[i], events[i]);
    /* The time is left out of the hash, since a bucket that has ended never comes again. */
    uint64_t place = traits.context + traits.cgroup + traits.cpu * 37U + traits.event * 101U + traits.mode * 59U;
    SampleTraits *recent = &groups->recent[place % RECENT_TRAITS];
    if (!traits_are_equal(recent, &traits)) {
      *recent = traits;
      TRY(look_up(groups, recent));
    }
    events[i] = recent->group;
  }
  return SQLITE_OK;
}
