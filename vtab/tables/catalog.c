#include "vtab/tables/catalog.h"

const Table *const catalog[] = {
    &sample_table,        &script_table,      &callsite_table, &frame_table,     &mapping_table,   &symbol_table,
    &stack_table,         &stack_frame_table, &thread_table,   &process_table,   &event_table,     &session_table,
    &metadata_table,      &bounds_table,      &health_table,   &report_table,    &call_table,      &counter_table,
    &track_table,         &slice_table,       &cgroup_table,   &stay_table,      &state_table,     &path_table,
    &thread_report_table, &branch_table,      &stream_table,   &file_table,      &report_by_table, &callees_table,
    &callers_table,       &annotate_table,    &source_table,   &syscall_table,   &memory_table,    &cache_line_table,
    &stat_table,          &span_table,        &cpu_table,      &any_track_table, &cpu_track_table, NULL,
};

const Table *catalog_find(const char *name) {
  const Table *const *table = catalog;
  while (*table && strcmp((*table)->name, name) != 0) table++;
  return *table;
}

static int prepare(void *profile, unsigned stages, Job *job) { return profile_need(profile, stages, job); }
static bool is_ready(const void *profile, unsigned stages) { return !(stages & ~((const Profile *)profile)->ready); }
static void retain(void *profile) { profile_retain(profile); }
static void release(void *profile) { profile_release(profile); }

Dataset profile_dataset(Profile *profile) {
  static const DatasetKind kind = {prepare, is_ready, retain, release};
  return (Dataset){&kind, profile};
}
