#include "vtab/profile/event_name.h"

#include "vtab/reader/format.h"

/* The first of an event's terms is its name when the part before the slash is a PMU, unless it is one of these. */
static bool is_setting(const char *term, size_t length) {
  static const char *const settings[] = {"inherit",    "no-inherit", "overwrite", "no-overwrite", "percore",
                                         "aux-output", "period",     "freq",      "time",         "call-graph",
                                         "stack-size", "max-stack",  "nr",        "branch_type",  "name"};
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    if (strlen(settings[i]) == length && !memcmp(settings[i], term, length)) return true;
  }
  return length == 0;
}

/* Takes a closing ":modifiers" off the plain name. A tracepoint's first colon is part of its name. */
static int split_modifiers(Strings *strings, const Attr *attr, EventNameParts *parts) {
  const char *name = parts->plain, *colon = strrchr(name, ':');
  if (!colon || colon == name || colon[1 + strspn(colon + 1, "ukhpPGHSDIWebRX")]) return SQLITE_OK;
  if (attr->type == TYPE_TRACEPOINT && colon == strchr(name, ':')) return SQLITE_OK;
  TRY(strings_format(strings, &parts->modifiers, "%s%s", colon + 1, parts->modifiers));
  return strings_intern(strings, name, (size_t)(colon - name), &parts->plain);
}

int event_name_split(Strings *strings, const char *name, const Attr *attr, EventNameParts *parts) {
  *parts = (EventNameParts){name, "", ""};
  const char *open = strchr(name, '/'), *close = strrchr(name, '/');
  if (open && open != name && open != close) {
    const char *term = open + 1;
    size_t length = strcspn(term, ",=/");
    TRY(strings_format(strings, &parts->modifiers, "%s", close + 1 + (close[1] == ':')));
    if (is_setting(term, length)) {
      TRY(strings_intern(strings, name, (size_t)(open - name), &parts->plain));
    } else if (term[length] == '=') { /* cpu/event=0x3c/ has no name but its terms */
      TRY(strings_intern(strings, name, (size_t)(close + 1 - name), &parts->plain));
    } else {
      TRY(strings_intern(strings, name, (size_t)(open - name), &parts->pmu));
      TRY(strings_intern(strings, term, length, &parts->plain));
    }
  }
  return split_modifiers(strings, attr, parts);
}

int event_name_from_attr(Strings *strings, const Attr *attr, const char **name) {
  static const char *const hardware[] = {
      "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
      "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
  static const char *const software[] = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                         "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                         "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
  static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
  static const char *const accesses[][2] = {
      {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
  uint32_t generic = (uint32_t)attr->config; /* a hybrid CPU's PMU is in the upper half */
  uint32_t cache = generic & 0xff, access = generic >> 8 & 0xff, missed = generic >> 16;
  if (attr->type == TYPE_HARDWARE && generic < COUNT_OF(hardware)) {
    return strings_format(strings, name, "%s", hardware[generic]);
  }
  if (attr->type == TYPE_SOFTWARE && generic < COUNT_OF(software)) {
    return strings_format(strings, name, "%s", software[generic]);
  }
  if (attr->type == TYPE_HW_CACHE && cache < COUNT_OF(caches) && access < COUNT_OF(accesses) && missed < 2) {
    return strings_format(strings, name, "%s-%s", caches[cache], accesses[access][missed]);
  }
  if (attr->type == TYPE_RAW) return strings_format(strings, name, "r%" PRIx64, attr->config);
  if (attr->type == TYPE_TRACEPOINT) return strings_format(strings, name, "tracepoint-%" PRIu64, attr->config);
  return strings_format(strings, name, "type%u-0x%" PRIx64, attr->type, attr->config);
}
