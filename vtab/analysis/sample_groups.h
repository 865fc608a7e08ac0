/* Sorts samples into groups that agree in their event and in the keys of a sample. */
#pragma once

#include "vtab/analysis/report_keys.h"
#include "vtab/model/model.h"

/* What is no key is NULL, NO_ID or NO_VALUE. It has no padding, so its bytes identify it. */
typedef struct {
  int64_t ts, pid, tid;
  const char *cpu_mode, *process, *comm, *cgroup, *cgroup_namespace;
  uint32_t event, file, socket, cpu, upid, utid;
} SampleGroup;

/* All that decides a sample's group. Few of these occur at any one time, so the recent ones save most lookups. */
typedef struct {
  int64_t ts;
  uint64_t cgroup;
  uint32_t context, event;
  uint16_t cpu, mode;
  uint32_t group;
} SampleTraits;

enum { RECENT_TRAITS = 256 };

typedef struct {
  const Model *model;
  ReportKeys keys;
  ARRAY(SampleGroup) list; /* in the order of their first samples */
  Map ids;
  int64_t bucket; /* the start of the last sample's */
  SampleTraits recent[RECENT_TRAITS];
} SampleGroups;

void sample_groups_start(SampleGroups *groups, const Model *model, ReportKeys keys);
void sample_groups_free(SampleGroups *groups);

/* Where `groups` is NULL, each event is a group. */
static inline uint32_t event_of_group(const SampleGroups *groups, uint32_t group) {
  return groups ? groups->list.items[group].event : group;
}

/* Replaces the event of each of the samples with its group. */
int sample_groups_find(SampleGroups *groups, const uint32_t *samples, uint32_t *events, uint32_t count);
