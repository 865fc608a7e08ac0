#include "vtab/profile/events.h"

#include "vtab/profile/event_name.h"

/* The columns that perf_sample_counters has before its counters. */
static const char *const fixed_columns[] = {"sample_id", "ts",   "start_ts", "elapsed",  "time_enabled", "time_running",
                                            "cpu",       "utid", "is_idle",  "group_id", "cgroup_id",    "callsite_id"};

typedef struct {
  Profile *profile;
  EventNameParts *parts; /* for each event */
  Map uses, numbers;     /* by name: how many events have it; the last number given to tell them apart */
  Map first_of_counter, taken;
} Namer;

bool event_counts_time(const Event *event) {
  static const char *const timed_tracepoints[] = {"sched:sched_stat_runtime", "sched:sched_stat_wait",
                                                  "sched:sched_stat_sleep", "sched:sched_stat_iowait",
                                                  "sched:sched_stat_blocked"};
  for (size_t i = 0; i < COUNT_OF(timed_tracepoints); i++) {
    if (text_starts_with(event->name, timed_tracepoints[i])) return event->attr->sample_type & SAMPLE_PERIOD;
  }
  return event->attr->type == TYPE_SOFTWARE && event->attr->config <= SOFTWARE_TASK_CLOCK;
}

static uint32_t count_of(const Map *counts, Key key) {
  uint32_t count = map_get(counts, key);
  return count == NO_ID ? 0 : count;
}

static int count_one(Map *counts, Key key) { return map_put(counts, key, count_of(counts, key) + 1); }

static int count_labels(Namer *namer) {
  map_free(&namer->uses);
  for (uint32_t i = 0; i < namer->profile->events.count; i++) {
    TRY(count_one(&namer->uses, key_of_pointer(namer->profile->events.items[i].label)));
  }
  return SQLITE_OK;
}

static int assign_labels(Namer *namer) {
  Profile *profile = namer->profile;
  Event *events = profile->events.items;
  for (uint32_t i = 0; i < profile->events.count; i++) events[i].label = namer->parts[i].plain;
  TRY(count_labels(namer));
  for (uint32_t i = 0; i < profile->events.count; i++) {
    if (count_of(&namer->uses, key_of_pointer(events[i].label)) > 1) events[i].label = events[i].name;
  }
  TRY(count_labels(namer));
  for (uint32_t i = 0; i < profile->events.count; i++) {
    const char *shared = events[i].label;
    Key key = key_of_pointer(shared);
    if (count_of(&namer->uses, key) == 1) continue;
    while (count_of(&namer->uses, key_of_pointer(events[i].label))) {
      TRY(count_one(&namer->numbers, key));
      TRY(strings_format(&profile->strings, &events[i].label, "%s#%u", shared, count_of(&namer->numbers, key)));
    }
  }
  return SQLITE_OK;
}

static int name_column(Namer *namer, uint32_t id, bool in_full) {
  Event *event = &namer->profile->events.items[id];
  const EventNameParts *parts = &namer->parts[id];
  const char *colon = event->attr->type == TYPE_TRACEPOINT ? strchr(parts->plain, ':') : NULL;
  const char *pmu = in_full ? parts->pmu : "", *modifiers = in_full ? parts->modifiers : "";
  char *name = sqlite3_mprintf("%s%s%s%s%s", pmu, *pmu ? "_" : "", colon && colon[1] ? colon + 1 : parts->plain,
                               *modifiers ? "_" : "", modifiers);
  if (!name) return SQLITE_NOMEM;
  for (char *at = name; *at; at++) {
    if (!strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", *at)) *at = '_';
  }
  int rc = strings_format(&namer->profile->strings, &event->column_name, "%s", name);
  sqlite3_free(name);
  return rc;
}

/* Equal for events that count the same thing under the same name. */
static Key key_of_counter(const Namer *namer, uint32_t id) {
  const Attr *attr = namer->profile->events.items[id].attr;
  uint64_t identity[] = {attr->type,    attr->config,     attr->config1,
                         attr->config2, attr->exclusions, (uintptr_t)namer->parts[id].plain};
  return key_of_bytes(identity, sizeof identity);
}

static int claim_column(Namer *namer, Event *event) {
  const char *wanted = event->column_name;
  Key key = key_ignoring_case(wanted);
  while (count_of(&namer->taken, key_ignoring_case(event->column_name))) {
    TRY(count_one(&namer->numbers, key));
    TRY(strings_format(&namer->profile->strings, &event->column_name, "%s_%u", wanted,
                       count_of(&namer->numbers, key) + 1));
  }
  return count_one(&namer->taken, key_ignoring_case(event->column_name));
}

static int assign_columns(Namer *namer) {
  Event *events = namer->profile->events.items;
  map_free(&namer->uses);
  for (size_t i = 0; i < COUNT_OF(fixed_columns); i++)
    TRY(count_one(&namer->taken, key_ignoring_case(fixed_columns[i])));
  for (uint32_t i = 0; i < namer->profile->events.count; i++) {
    if (map_get(&namer->first_of_counter, key_of_counter(namer, i)) != NO_ID) continue;
    TRY(map_put(&namer->first_of_counter, key_of_counter(namer, i), i));
    TRY(name_column(namer, i, false));
    TRY(count_one(&namer->uses, key_ignoring_case(events[i].column_name)));
  }
  for (uint32_t i = 0; i < namer->profile->events.count; i++) {
    uint32_t first = map_get(&namer->first_of_counter, key_of_counter(namer, i));
    events[i].column = first;
    events[i].column_name = events[first].column_name;
    if (first != i) continue;
    if (count_of(&namer->uses, key_ignoring_case(events[i].column_name)) > 1) TRY(name_column(namer, i, true));
    TRY(claim_column(namer, &events[i]));
  }
  return SQLITE_OK;
}

/* Where a file does not describe groups, a follower is known by coming after its leader and taking no samples. */
static void mark_read_events(Profile *profile) {
  const Event *reader = NULL;
  for (uint32_t i = 0; i < profile->events.count; i++) {
    Event *event = &profile->events.items[i];
    bool follows = reader && reader->attr->read_format & READ_GROUP && event->group == reader->group &&
                   (event->group != NO_ID || !event->attr->sample_period);
    if (!follows) reader = event->attr->sample_type & SAMPLE_READ ? event : NULL;
    event->is_read = reader;
    profile->has_readings |= event->is_read;
  }
}

/* The kernel numbers tracepoints and most PMUs as it finds them, so those are known by name. */
static int identify(Strings *strings, Event *event, const EventNameParts *parts) {
  const Attr *attr = event->attr;
  if (attr->type == TYPE_TRACEPOINT) return strings_format(strings, &event->identity, "%s", parts->plain);
  if (attr->type > TYPE_BREAKPOINT) {
    return strings_format(strings, &event->identity, "%s/%s,config=%" PRIx64 ",exclude=%x", parts->pmu, parts->plain,
                          attr->config, attr->exclusions);
  }
  return strings_format(strings, &event->identity, "type=%u,config=%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",exclude=%x",
                        attr->type, attr->config, attr->config1, attr->config2, attr->exclusions);
}

static int add_events(Namer *namer) {
  Profile *profile = namer->profile;
  for (uint32_t i = 0; i < profile->recording.events.count; i++) {
    const RecordedEvent *recorded = &profile->recording.events.items[i];
    Event event = {.attr = &recorded->attr,
                   .name = recorded->name,
                   .group = recorded->group,
                   .is_leader = recorded->is_leader,
                   .cgroup = recorded->cgroup};
    const TraceFormat *format = event_format(profile, &event);
    if (!event.name && format) event.name = format->name;
    if (!event.name || !*event.name) TRY(event_name_from_attr(&profile->strings, event.attr, &event.name));
    TRY(event_name_split(&profile->strings, event.name, event.attr, &namer->parts[i]));
    TRY(identify(&profile->strings, &event, &namer->parts[i]));
    TRY(array_push(&profile->events, event));
  }
  mark_read_events(profile);
  TRY(assign_labels(namer));
  return assign_columns(namer);
}

int events_build(Profile *profile, Job *job) {
  TRY(input_open(&profile->input, job));
  profile->recording =
      (Recording){.input = &profile->input, .strings = &profile->strings, .salvage = profile->options.salvage};
  TRY(recording_open(&profile->recording, job));
  Namer namer = {profile, .parts = items_new(profile->recording.events.count, sizeof *namer.parts)};
  int rc = namer.parts ? add_events(&namer) : SQLITE_NOMEM;
  sqlite3_free(namer.parts);
  map_free(&namer.uses);
  map_free(&namer.numbers);
  map_free(&namer.first_of_counter);
  map_free(&namer.taken);
  return rc;
}

void events_clear(Profile *profile) {
  array_free(&profile->events);
  recording_free(&profile->recording);
}
