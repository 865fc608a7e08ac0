#include "vtab/import/perf/off_cpu.h"

static Key key_of_ids(int32_t pid, int32_t tid) { return (Key){(uint32_t)pid, (uint32_t)tid}; }

static int learn_tasks(const Survey *survey, const SurveyedFile *file, Map *known) {
  for (uint32_t i = file->start.changes; i < file->end.changes; i++) {
    const TaskChange *change = &survey->changes.items[i].change;
    TRY(map_put(known, key_of_ids(change->pid, change->tid), 0));
  }
  for (uint32_t i = file->start.sampled; i < file->end.sampled; i++) {
    const Sampled *sampled = &survey->sampled.items[i];
    if (!sampled->may_be_swapped) TRY(map_put(known, key_of_ids(sampled->pid, sampled->tid), 0));
  }
  return SQLITE_OK;
}

/* A known thread is stronger evidence than a known process. */
static int evidence_for(const Map *known, int32_t pid, int32_t tid) {
  return 2 * (map_get(known, key_of_ids(pid, tid)) != NO_ID) + (map_get(known, key_of_ids(pid, pid)) != NO_ID);
}

int off_cpu_mend_ids(Survey *survey, const SurveyedFile *file) {
  bool is_needed = false;
  for (uint32_t i = file->start.sampled; i < file->end.sampled; i++)
    is_needed |= survey->sampled.items[i].may_be_swapped;
  if (!is_needed) return SQLITE_OK;
  Map known = {0};
  int rc = learn_tasks(survey, file, &known);
  for (uint32_t i = file->start.sampled; !rc && i < file->end.sampled; i++) {
    Sampled *sampled = &survey->sampled.items[i];
    int32_t first = sampled->pid, second = sampled->tid;
    if (!sampled->may_be_swapped || evidence_for(&known, second, first) <= evidence_for(&known, first, second))
      continue;
    sampled->pid = second;
    sampled->tid = first;
  }
  map_free(&known);
  return rc;
}
