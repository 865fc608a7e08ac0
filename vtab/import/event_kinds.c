#include "vtab/import/event_kinds.h"

#include <stdlib.h>

#include "vtab/model/event_name.h"

static const char *const hardware[] = {
    "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
    "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
static const char *const software[] = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                       "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                       "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
static const char *const accesses[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

int event_kind_name(Strings *strings, EventKind kind, const char **name) {
  uint32_t generic = (uint32_t)kind.config; /* a hybrid CPU's PMU is in the upper half */
  uint32_t cache = generic & 0xff, access = generic >> 8 & 0xff, missed = generic >> 16;
  if (kind.type == TYPE_HARDWARE && generic < COUNT_OF(hardware)) {
    return strings_format(strings, name, "%s", hardware[generic]);
  }
  if (kind.type == TYPE_SOFTWARE && generic < COUNT_OF(software)) {
    return strings_format(strings, name, "%s", software[generic]);
  }
  if (kind.type == TYPE_HW_CACHE && cache < COUNT_OF(caches) && access < COUNT_OF(accesses) && missed < 2) {
    return strings_format(strings, name, "%s-%s", caches[cache], accesses[access][missed]);
  }
  if (kind.type == TYPE_RAW) return strings_format(strings, name, "r%" PRIx64, kind.config);
  if (kind.type == TYPE_TRACEPOINT) return strings_format(strings, name, "tracepoint-%" PRIu64, kind.config);
  return strings_format(strings, name, "type%u-0x%" PRIx64, kind.type, kind.config);
}

static bool found_as(EventKind *kind, uint32_t type, uint64_t config) {
  kind->type = type;
  kind->config = config;
  return true;
}

static bool find_cache_event(const char *name, EventKind *kind) {
  for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
    size_t size = strlen(caches[cache]);
    if (!text_starts_with(name, caches[cache]) || name[size] != '-') continue;
    for (size_t i = 0; i < 2 * COUNT_OF(accesses); i++) {
      if (!strcmp(name + size + 1, accesses[i / 2][i % 2]))
        return found_as(kind, TYPE_HW_CACHE, cache | i / 2 << 8 | i % 2 << 16);
    }
  }
  return false;
}

bool event_kind_find(const char *name, EventKind *kind) {
  static const char *const aliases[][2] = {{"cpu-cycles", "cycles"},         {"branch-instructions", "branches"},
                                           {"faults", "page-faults"},        {"cs", "context-switches"},
                                           {"migrations", "cpu-migrations"}, {"offcpu-time", "bpf-output"}};
  for (size_t i = 0; i < COUNT_OF(aliases); i++) {
    if (!strcmp(name, aliases[i][0])) name = aliases[i][1];
  }
  for (size_t i = 0; i < COUNT_OF(hardware); i++) {
    if (!strcmp(name, hardware[i])) return found_as(kind, TYPE_HARDWARE, i);
  }
  for (size_t i = 0; i < COUNT_OF(software); i++) {
    if (!strcmp(name, software[i])) return found_as(kind, TYPE_SOFTWARE, i);
  }
  if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")])
    return found_as(kind, TYPE_RAW, strtoull(name + 1, NULL, 16));
  return find_cache_event(name, kind);
}

bool event_kind_counts_time(EventKind kind, const char *name, bool has_periods) {
  static const char *const timed_tracepoints[] = {"sched:sched_stat_runtime", "sched:sched_stat_wait",
                                                  "sched:sched_stat_sleep", "sched:sched_stat_iowait",
                                                  "sched:sched_stat_blocked"};
  for (size_t i = 0; i < COUNT_OF(timed_tracepoints); i++) {
    if (text_starts_with(name, timed_tracepoints[i])) return has_periods;
  }
  return kind.type == TYPE_SOFTWARE && kind.config <= SOFTWARE_TASK_CLOCK;
}

/* The kernel numbers tracepoints and most PMUs as it finds them, so their numbers differ between machines. Their
 * identity is therefore made of their names. */
int event_kind_identify(Strings *strings, EventKind kind, Event *event) {
  uint64_t settings[] = {kind.type, kind.config, kind.config1, kind.config2, kind.exclusions};
  EventNameParts parts;
  TRY(event_name_split(strings, event->name, event->is_tracepoint, &parts));
  event->variant = event->is_tracepoint || kind.type > TYPE_BREAKPOINT ? hash_of_bytes(settings, sizeof settings) : 0;
  if (kind.type == TYPE_TRACEPOINT) return strings_format(strings, &event->identity, "%s", parts.plain);
  if (kind.type > TYPE_BREAKPOINT) {
    return strings_format(strings, &event->identity, "%s/%s,config=%" PRIx64 ",exclude=%x", parts.pmu, parts.plain,
                          kind.config, kind.exclusions);
  }
  return strings_format(strings, &event->identity, "type=%u,config=%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",exclude=%x",
                        kind.type, kind.config, kind.config1, kind.config2, kind.exclusions);
}
