/* The names that users filter on: labels, and the columns of perf_sample_counters. */
#include "vtab/model/event_name.h"
#include "vtab/model/events.h"

/* The columns that perf_sample_counters has before its counters. */
static const char *const fixed_columns[] = {"sample_id", "ts",   "start_ts", "elapsed",  "time_enabled", "time_running",
                                            "cpu",       "utid", "is_idle",  "group_id", "cgroup_id",    "callsite_id"};

typedef struct {
  Events *events;
  Strings *strings;
  EventNameParts *parts; /* for each event */
  Map uses, numbers;     /* by name: how many events have it, and the last suffix given to one */
  Map first_of_counter, taken;
} Namer;

static uint32_t count_of(const Map *counts, Key key) {
  uint32_t count = map_get(counts, key);
  return count == NO_ID ? 0 : count;
}

static int count_one(Map *counts, Key key) { return map_put(counts, key, count_of(counts, key) + 1); }

static int count_labels(Namer *namer) {
  map_free(&namer->uses);
  for (uint32_t i = 0; i < namer->events->count; i++) {
    TRY(count_one(&namer->uses, key_of_pointer(namer->events->items[i].label)));
  }
  return SQLITE_OK;
}

/* A label is the event's plain name, or its full name if the plain one is shared, or else that with a suffix such as
 * #2. */
static int assign_labels(Namer *namer) {
  Event *events = namer->events->items;
  for (uint32_t i = 0; i < namer->events->count; i++) events[i].label = namer->parts[i].plain;
  TRY(count_labels(namer));
  for (uint32_t i = 0; i < namer->events->count; i++) {
    if (count_of(&namer->uses, key_of_pointer(events[i].label)) > 1) events[i].label = events[i].name;
  }
  TRY(count_labels(namer));
  for (uint32_t i = 0; i < namer->events->count; i++) {
    const char *shared = events[i].label;
    Key key = key_of_pointer(shared);
    if (count_of(&namer->uses, key) == 1) continue;
    while (count_of(&namer->uses, key_of_pointer(events[i].label))) {
      TRY(count_one(&namer->numbers, key));
      TRY(strings_format(namer->strings, &events[i].label, "%s#%u", shared, count_of(&namer->numbers, key)));
    }
  }
  return SQLITE_OK;
}

static int name_column(Namer *namer, uint32_t id, bool in_full) {
  Event *event = &namer->events->items[id];
  const EventNameParts *parts = &namer->parts[id];
  const char *colon = event->is_tracepoint ? strchr(parts->plain, ':') : NULL;
  const char *pmu = in_full ? parts->pmu : "", *modifiers = in_full ? parts->modifiers : "";
  char *name = sqlite3_mprintf("%s%s%s%s%s", pmu, *pmu ? "_" : "", colon && colon[1] ? colon + 1 : parts->plain,
                               *modifiers ? "_" : "", modifiers);
  if (!name) return SQLITE_NOMEM;
  for (char *at = name; *at; at++) {
    if (!strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", *at)) *at = '_';
  }
  int rc = strings_format(namer->strings, &event->column_name, "%s", name);
  sqlite3_free(name);
  return rc;
}

/* The key is equal for events that count the same thing under the same name. They share a column. */
static Key key_of_counter(const Namer *namer, uint32_t id) {
  const Event *event = &namer->events->items[id];
  uint64_t identity[] = {(uintptr_t)event->identity, event->variant, (uintptr_t)namer->parts[id].plain};
  return key_of_bytes(identity, sizeof identity);
}

static int claim_column(Namer *namer, Event *event) {
  const char *wanted = event->column_name;
  Key key = key_ignoring_case(wanted);
  while (count_of(&namer->taken, key_ignoring_case(event->column_name))) {
    TRY(count_one(&namer->numbers, key));
    TRY(strings_format(namer->strings, &event->column_name, "%s_%u", wanted, count_of(&namer->numbers, key) + 1));
  }
  return count_one(&namer->taken, key_ignoring_case(event->column_name));
}

static int assign_columns(Namer *namer) {
  Event *events = namer->events->items;
  map_free(&namer->uses);
  for (size_t i = 0; i < COUNT_OF(fixed_columns); i++)
    TRY(count_one(&namer->taken, key_ignoring_case(fixed_columns[i])));
  for (uint32_t i = 0; i < namer->events->count; i++) {
    if (map_get(&namer->first_of_counter, key_of_counter(namer, i)) != NO_ID) continue;
    TRY(map_put(&namer->first_of_counter, key_of_counter(namer, i), i));
    TRY(name_column(namer, i, false));
    TRY(count_one(&namer->uses, key_ignoring_case(events[i].column_name)));
  }
  for (uint32_t i = 0; i < namer->events->count; i++) {
    uint32_t first = map_get(&namer->first_of_counter, key_of_counter(namer, i));
    events[i].column = first;
    events[i].column_name = events[first].column_name;
    if (first != i) continue;
    if (count_of(&namer->uses, key_ignoring_case(events[i].column_name)) > 1) TRY(name_column(namer, i, true));
    TRY(claim_column(namer, &events[i]));
  }
  return SQLITE_OK;
}

static int name_events(Namer *namer) {
  for (uint32_t i = 0; i < namer->events->count; i++) {
    const Event *event = &namer->events->items[i];
    TRY(event_name_split(namer->strings, event->name, event->is_tracepoint, &namer->parts[i]));
  }
  TRY(assign_labels(namer));
  return assign_columns(namer);
}

int events_label(Events *events, Strings *strings) {
  Namer namer = {events, strings, items_new(events->count, sizeof *namer.parts)};
  int rc = namer.parts ? name_events(&namer) : SQLITE_NOMEM;
  sqlite3_free(namer.parts);
  map_free(&namer.uses);
  map_free(&namer.numbers);
  map_free(&namer.first_of_counter);
  map_free(&namer.taken);
  return rc;
}
