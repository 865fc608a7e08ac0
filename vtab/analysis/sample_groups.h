/* Groups samples by their event, and by those keys of a report that describe a sample, such as the thread and the
 * CPU. */
#pragma once

#include "vtab/analysis/report_keys.h"
#include "vtab/model/model.h"

/* A field that is not among the keys is NULL, NO_ID or NO_VALUE. The struct has no padding, so its bytes can be
 * hashed. */
typedef struct {
  int64_t ts, pid, tid;
  const char *cpu_mode, *process, *comm, *cgroup, *cgroup_namespace;
  uint32_t event, file, socket, cpu, upid, utid;
} SampleGroup;

/* Everything that decides a sample's group. Few distinct values occur at any one time, so a small cache saves most
 * lookups. */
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
  int64_t bucket; /* the start of the last sample's bucket */
  SampleTraits recent[RECENT_TRAITS];
} SampleGroups;

void sample_groups_start(SampleGroups *groups, const Model *model, ReportKeys keys);
void sample_groups_free(SampleGroups *groups);

/* If `groups` is NULL, the samples are grouped only by event, and a group's number is its event. */
static inline uint32_t event_of_group(const SampleGroups *groups, uint32_t group) {
  return groups ? groups->list.items[group].event : group;
}

/* Replaces each entry of `events` with the group of the corresponding sample. */
int sample_groups_find(SampleGroups *groups, const uint32_t *samples, uint32_t *events, uint32_t count);
