#include "ext/perfetto/shadow.h"

#include "ext/perfetto/include.h"
#include "ext/perfetto/registry.h"
#include "vtab/tables/catalog.h"

#define KIND_SHADOW "shadow"

/* These are the names of the first release, so this list never grows. */
static const char released_names[] =
    "_for_each _paste _profile "
    "_callstacks_for_callsites _callstacks_for_callsites_weighted _callstacks_for_stack_profile_samples "
    "_callstacks_reached _callstacks_self_to_cumulative _callstacks_with_self _critical_path "
    "_critical_path_intervals _executing_span_at _executing_span_start _executing_span_start_by_thread "
    "_graph_search _interval_intersect _interval_intersect_single _interval_merge _intervals_flatten "
    "_intervals_merge_root_and_children _perf_callsites_for_samples _thread_executing_span_critical_path "
    "_wakeup_graph cast_double cast_int cast_string counter graph_next_sibling graph_reachable_bfs "
    "graph_reachable_dfs graph_reachable_weight_bounded_dfs interval_merge_overlapping "
    "interval_merge_overlapping_partitioned interval_self_intersect intervals_overlap_count "
    "intervals_overlap_count_by_group linux_perf_counter_delta_for_sample linux_perf_sample_with_counters "
    "linux_perf_samples_summary_tree metadata perf_branch perf_call perf_cgroup perf_counter_track "
    "perf_critical_path perf_event perf_frame perf_health perf_report perf_sample perf_sample_counters perf_script "
    "perf_session perf_stack perf_stream process sched stack_profile_callsite stack_profile_frame "
    "stack_profile_mapping stack_profile_symbol thread thread_state trace_bounds ";

/* Each word of the list ends with a space, and has `prefix` before the name. */
static bool list_has(const char *list, const char *prefix, const char *name, size_t size) {
  size_t skipped = strlen(prefix);
  for (const char *end; (end = strchr(list, ' ')); list = end + 1) {
    if ((size_t)(end - list) == skipped + size && text_starts_with(list, prefix) &&
        !sqlite3_strnicmp(list + skipped, name, (int)size))
      return true;
  }
  return false;
}

bool name_is_released(const char *name, size_t size) { return list_has(released_names, "", name, size); }

bool name_is_later_table(const char *name) {
  if (!sqlite3_strnicmp(name, "perf_", strlen("perf_"))) return !name_is_released(name, strlen(name));
  for (const Table *const *table = catalog; *table; table++) {
    const char *full = (*table)->name, *bare = text_starts_with(full, "perf_") ? full + strlen("perf_") : full;
    if (!sqlite3_stricmp(name, bare)) return !name_is_released(full, strlen(full));
  }
  return false;
}

int shadows_read(char **list, Job *job) {
  bool exists;
  *list = NULL;
  TRY(registry_exists(&exists, job));
  if (exists)
    TRY(job_query(job, list, "SELECT group_concat(arity || name || ' ', '') FROM " REGISTRY " WHERE kind = %Q",
                  KIND_SHADOW));
  if (!*list) *list = sqlite3_mprintf("");
  return *list ? SQLITE_OK : SQLITE_NOMEM;
}

bool shadows_have(const char *list, NameSpace space, const char *name, size_t size) {
  return list_has(list, (char[]){(char)('0' + space), '\0'}, name, size);
}

static Entry shadow_entry(NameSpace space, const char *name) { return (Entry){KIND_SHADOW, name, (int)space}; }

int shadow_rename(NameSpace space, const char **name, bool is_taken, Arena *names, Job *job) {
  if (name_is_released(*name, strlen(*name))) return SQLITE_OK;
  if (is_taken) TRY(registry_put(shadow_entry(space, *name), "", "", job));
  char *found;
  TRY(registry_get(shadow_entry(space, *name), "name", &found, job));
  if (!found) return SQLITE_OK;
  sqlite3_free(found);
  char *renamed = sqlite3_mprintf(PRIVATE_PREFIX "%s", *name);
  const char *kept = renamed ? arena_copy(names, renamed, strlen(renamed)) : NULL;
  sqlite3_free(renamed);
  if (kept) *name = kept;
  return kept ? SQLITE_OK : SQLITE_NOMEM;
}

int shadow_displace(Script *script, NameSpace space, const char *name, const char *owner, const Token *place) {
  TRY(registry_put(shadow_entry(space, name), "", "", script->job));
  return include_all_again(script, owner, place);
}
