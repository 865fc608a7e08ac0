#include "vtab/import/perf/events.h"

#include "vtab/import/perf/format/sample.h"

enum { DEFAULT_MAX_STACK = 127 };

/* 0 unless it is a unit of time. */
static double nanoseconds_in(const char *unit) {
  static const struct {
    const char *name;
    double size;
  } units[] = {{"ns", 1},   {"nsec", 1},   {"us", 1e3}, {"usec", 1e3},
               {"ms", 1e6}, {"msec", 1e6}, {"s", 1e9},  {"sec", 1e9}};
  for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
    if (!strcmp(unit, units[i].name)) return units[i].size;
  }
  return 0;
}

double event_scale(const RecordedEvent *event) {
  return (event->scale ? event->scale : 1) * MAX(nanoseconds_in(event->unit), 1);
}

/* A counted event gets another identity than the sampled one, so that a merge never adds counts to periods. perf stores
 * duration_time, user_time and system_time all as the dummy event, so those are known by their names. */
static int describe_counted(Strings *strings, const RecordedEvent *recorded, Event *event) {
  bool is_dummy = event_is_dummy(recorded->attr.type, recorded->attr.config);
  if (recorded->unit && *recorded->unit) {
    event->unit = recorded->unit;
    event->counts_time = nanoseconds_in(recorded->unit) > 0;
  }
  return strings_format(strings, &event->identity, "counted,%s,unit=%s", is_dummy ? event->name : event->identity,
                        event->unit && !event->counts_time ? event->unit : "");
}

/* NULL unless the event is a tracepoint that the file describes. */
static const TraceFormat *format_of(const Recording *recording, const Attr *attr) {
  if (attr->type != TYPE_TRACEPOINT) return NULL;
  return trace_format_find(&recording_described_by(recording)->trace_formats, attr->config);
}

static int describe_event(const Recording *recording, const RecordedEvent *recorded, Event *event) {
  const Attr *attr = &recorded->attr;
  EventKind kind = {attr->type, attr->exclusions, attr->config, attr->config1, attr->config2};
  *event = (Event){
      .name = recorded->name,
      .cgroup = recorded->cgroup,
      .cmdline = recording->facts.cmdline,
      .type = attr->type,
      .config = attr->config,
      .rate = attr->sample_period,
      .group = recorded->group,
      .is_frequency = attr->freq,
      .is_leader = recorded->is_leader,
      .is_tracepoint = attr->type == TYPE_TRACEPOINT,
      .has_history = attr->sample_type & SAMPLE_BRANCH_STACK && !(attr->branch_sample_type & BRANCH_CALL_STACK)};
  const TraceFormat *format = format_of(recording, attr);
  if (!event->name && format) event->name = format->name;
  if (!event->name || !*event->name) TRY(event_kind_name(recording->strings, kind, &event->name));
  bool has_periods = recording->is_counting || attr->sample_type & SAMPLE_PERIOD;
  event->counts_time = recorded->is_off_cpu || event_kind_counts_time(kind, event->name, has_periods);
  TRY(event_kind_identify(recording->strings, kind, event));
  return recording->is_counting ? describe_counted(recording->strings, recorded, event) : SQLITE_OK;
}

/* Marks the events whose values samples hold: each that samples with SAMPLE_READ, and the other members of its group.
 * If the file does not describe groups, a member is known by coming after its leader and taking no samples. */
static void mark_read_events(const Recording *recording, Events *events) {
  const RecordedEvent *reader = NULL;
  for (uint32_t i = 0; i < recording->events.count; i++) {
    const RecordedEvent *event = &recording->events.items[i];
    bool follows = reader && reader->attr.read_format & READ_GROUP && event->group == reader->group &&
                   (event->group != NO_ID || !event->attr.sample_period);
    if (!follows) reader = event->attr.sample_type & SAMPLE_READ ? event : NULL;
    events->items[i].is_read = reader;
  }
}

static int add_events(Recording *recording, Builder *builder, Events *events, uint32_t *ids) {
  TRY(array_reserve(events, recording->events.count));
  for (; events->count < recording->events.count; events->count++)
    TRY(describe_event(recording, &recording->events.items[events->count], &events->items[events->count]));
  mark_read_events(recording, events);
  TRY(builder_add_events(builder, events, ids));
  for (uint32_t i = 0; i < events->count; i++) recording->events.items[i].id = ids[i];
  return SQLITE_OK;
}

static bool is_off_cpu(const RecordedEvent *event) {
  return event->attr.type == TYPE_SOFTWARE && event->attr.config == SOFTWARE_BPF_OUTPUT && event->name &&
         text_starts_with(event->name, "offcpu-time");
}

/* The layout of an event's samples depends not only on its attr, but also on its name and on the rest of its group. */
static void settle_layouts(Recording *recording) {
  RecordedEvent *events = recording->events.items;
  for (uint32_t first = 0, end = 0; first < recording->events.count; first = end) {
    bool has_counters = false;
    do {
      has_counters |= (events[end++].attr.branch_sample_type & BRANCH_COUNTERS) != 0;
    } while (end < recording->events.count && events[end].group != NO_ID && events[end].group == events[first].group);
    for (RecordedEvent *event = &events[first]; event < &events[end]; event++) {
      event->has_branch_counters = has_counters;
      event->is_off_cpu = is_off_cpu(event);
    }
  }
}

int events_describe(Recording *recording, Builder *builder) {
  settle_layouts(recording);
  Events events = {0};
  uint32_t *ids = items_new(recording->events.count, sizeof *ids);
  int rc = ids ? add_events(recording, builder, &events, ids) : SQLITE_NOMEM;
  sqlite3_free(ids);
  array_free(&events);
  return rc;
}

static uint16_t stack_limit(const Attr *attr, uint64_t type) {
  if (!(type & SAMPLE_CALLCHAIN) || attr->exclude_callchain_user || type & SAMPLE_STACK_USER || event_keeps_calls(attr))
    return 0;
  return attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_MAX_STACK;
}

Sampler event_sampler(const RecordedEvent *event) {
  const Attr *attr = &event->attr;
  uint64_t type = attr->sample_type | (event_has_off_cpu_payload(event) ? SAMPLE_PERIOD | SAMPLE_CALLCHAIN : 0);
  return (Sampler){event->id, fields_of_type(type), type & SAMPLE_PERIOD ? 0 : attr->sample_period,
                   .stack_limit = stack_limit(attr, type), .has_ip = type & SAMPLE_IP};
}

int events_find_samplers(Recording *recording, Builder *builder) {
  for (uint32_t i = 0; i < recording->events.count; i++) {
    RecordedEvent *event = &recording->events.items[i];
    Sampler sampler = event_sampler(event);
    const TraceFormat *found = format_of(recording, &event->attr);
    if (found) {
      TraceFormat format = *found;
      format.swap = recording->swap;
      TRY(builder_keep_format(builder, &format, &sampler.format));
    }
    event->has_format = found;
    TRY(builder_find_sampler(builder, sampler, &event->sampler));
  }
  return SQLITE_OK;
}
