/* Thread states, system calls and tracepoints as the markers of a Firefox profile. */
#include "ext/export/firefox/timeline.h"
#include "vtab/analysis/sample_walk.h"
#include "vtab/analysis/syscall/probes.h"
#include "vtab/model/trace_json.h"

#define FIELD(key, label, format) "{\"key\":\"" key "\",\"label\":\"" label "\",\"format\":\"" format "\"}"
// clang-format off
#define SCHEMA(name, label, fields) \
  "{\"name\":\"" name "\",\"display\":[\"marker-chart\",\"marker-table\"]," \
  "\"chartLabel\":\"" label "\",\"tableLabel\":\"" label "\",\"fields\":[" fields "]}"

const char marker_schemas[] = "["
    SCHEMA("ThreadState", "{marker.data.state} {marker.data.blocked_function}",
           FIELD("state", "State", "string") ","
           FIELD("cpu", "CPU", "integer") ","
           FIELD("blocked_function", "Blocked in", "string") ","
           FIELD("waker", "Woken by", "string") ","
           FIELD("waker_tid", "Waker's tid", "string")) ","
    SCHEMA("Syscall", "{marker.data.args} = {marker.data.ret} {marker.data.error}",
           FIELD("number", "Number", "string") ","
           FIELD("args", "Arguments", "string") ","
           FIELD("ret", "Result", "string") ","
           FIELD("error", "Error", "string")) ","
    SCHEMA("Tracepoint", "{marker.data.fields}", FIELD("fields", "Fields", "string")) "]";
// clang-format on

typedef enum { PHASE_INSTANT, PHASE_INTERVAL, PHASE_UNFINISHED } Phase;

typedef struct {
  uint32_t utid;
  const char *name;
  Category category;
  Phase phase;
  int64_t start, end; /* as they are shown; `end` is read only for an interval */
  uint32_t sample;    /* whose stack it has, or NO_ID */
} Marker;

/* Adds the sample's stack as the marker's cause. A stack of one frame is left out, since it would only repeat where the
 * tracepoint is. */
static int put_cause(Timeline *timeline, uint32_t sample) {
  const Model *model = &timeline->profile->model;
  uint32_t stack, callsite = sample == NO_ID ? NO_ID : sample_callsite(model, sample);
  if (callsite == NO_ID || model->callsites.items[callsite].parent == NO_ID) return SQLITE_OK;
  TRY(code_stack(&timeline->code, callsite, &stack));
  TRY(json_put(&timeline->data, ",\"cause\":"));
  return json_put_object(&timeline->data, JSON_MEMBERS({"stack", json_id(stack)}));
}

static int add_marker(Timeline *timeline, Marker marker, const JsonMember *data) {
  timeline->data.count = 0;
  TRY(json_put(&timeline->data, "{"));
  TRY(json_put_members(&timeline->data, data));
  TRY(put_cause(timeline, marker.sample));
  TRY(json_put(&timeline->data, "}"));
  uint32_t name;
  ThreadTrack *track;
  TRY(code_string(&timeline->code, marker.name, &name));
  TRY(timeline_main_track(timeline, marker.utid, &track));
  return columns_add(&track->markers, &timeline->budget, json_id(name), json_decimal(marker.start, MILLISECONDS),
                     json_decimal(marker.phase == PHASE_INTERVAL ? marker.end : NO_VALUE, MILLISECONDS),
                     json_id(marker.phase), json_id(marker.category), json_written(&timeline->data));
}

/* With a selection, a marker is kept if its thread has selected samples, and it lies between the first and the last
 * selected sample. */
static bool is_wanted(const Timeline *timeline, uint32_t utid, int64_t start, int64_t end) {
  return !timeline->selection || (map_get(&timeline->main_track, (Key){utid}) != NO_ID && start <= timeline->last_ts &&
                                  end >= timeline->first_ts);
}

enum { NUMBER_TEXT_SIZE = 24 };

/* Gives the number as text, since the viewer would round a large number and put commas in an id. */
static JsonValue json_digits(char text[NUMBER_TEXT_SIZE], int64_t number) {
  return json_text(number == NO_VALUE ? NULL : sqlite3_snprintf(NUMBER_TEXT_SIZE, text, "%lld", (long long)number));
}

static int add_state(Timeline *timeline, const ThreadState *state) {
  static const char *const kind_names[] = {
      [STATE_RUNNING] = "Running", [STATE_RUNNABLE] = "Runnable", [STATE_BLOCKED] = "Blocked", [STATE_DEAD] = "Dead"};
  const Scheduling *scheduling = &timeline->profile->scheduling;
  Period period = state->period;
  if (!is_wanted(timeline, state->utid, period.start, MAX(period.start, period.end))) return SQLITE_OK;
  StateName name = state->name == NO_STATE ? state_named(NULL) : scheduling->schedule->names.items[state->name];
  const Thread *waker = state->waker == NO_ID ? NULL : &scheduling->threads.list.items[state->waker];
  Phase phase = period.end == NO_VALUE ? PHASE_INSTANT : period.has_ended ? PHASE_INTERVAL : PHASE_UNFINISHED;
  WaitSite site = wait_site_of(&timeline->profile->wait_sites, scheduling->schedule, state);
  char tid[NUMBER_TEXT_SIZE];
  return add_marker(
      timeline,
      (Marker){state->utid, kind_names[name.kind], CATEGORY_STATE, phase, time_since(scheduling->start, period.start),
               time_since(scheduling->start, period.end), state->sample},
      JSON_MEMBERS({"type", json_text("ThreadState")}, {"state", json_text(name.name)},
                   {"cpu", json_id(state->cpu == NO_CPU ? NO_ID : state->cpu)},
                   {"blocked_function", json_text(site.function)}, {"waker", json_text(waker ? waker->name : NULL)},
                   {"waker_tid", json_digits(tid, waker ? waker->tid : NO_VALUE)}));
}

static JsonValue scratch_text(const Timeline *timeline) {
  return json_sized_text(timeline->scratch.count ? timeline->scratch.items : NULL, timeline->scratch.count);
}

static int add_syscall(Timeline *timeline, const Syscall *call) {
  const Model *model = &timeline->profile->model;
  const SyscallKind *kind = &timeline->profile->syscalls.kinds.items[call->kind];
  uint32_t first = syscall_first_sample(call), last = call->exit == NO_ID ? first : call->exit;
  uint32_t utid = sample_context(model, first)->utid;
  if (!is_wanted(timeline, utid, sample_ts(model, first), sample_ts(model, last))) return SQLITE_OK;
  timeline->scratch.count = 0;
  if (call->given == NO_ID && call->enter != NO_ID) TRY(probe_arguments(model, call->enter, &timeline->scratch));
  JsonValue args =
      call->given == NO_ID ? scratch_text(timeline) : json_text(chunked_at(&model->syscalls, call->given)->args);
  char ret[NUMBER_TEXT_SIZE], number[NUMBER_TEXT_SIZE];
  return add_marker(timeline,
                    (Marker){utid, kind->name ? kind->name : "syscall", CATEGORY_SYSCALL,
                             call->dur == NO_VALUE ? PHASE_INSTANT : PHASE_INTERVAL,
                             timeline_sample_time(timeline, first), timeline_sample_time(timeline, last), first},
                    JSON_MEMBERS({"type", json_text("Syscall")}, {"args", args}, {"ret", json_digits(ret, call->ret)},
                                 {"error", json_text(kind->error)},
                                 {"number", json_digits(number, kind->name ? NO_VALUE : kind->number)}));
}

/* Drops the braces and the leading common_ fields. Every tracepoint has those fields, and they would fill the marker's
 * label. */
static JsonValue own_fields(JsonValue object) {
  static const char common[] = "\"common_";
  if (object.size < 2) return object;
  const char *at = object.text + 1, *end = object.text + object.size - 1;
  while ((size_t)(end - at) >= strlen(common) && !memcmp(at, common, strlen(common))) {
    const char *comma = memchr(at, ',', (size_t)(end - at));
    at = comma ? comma + 1 : end;
  }
  return json_sized_text(at, (size_t)(end - at));
}

static int add_tracepoint(Timeline *timeline, uint32_t sample) {
  const Model *model = &timeline->profile->model;
  const Sampler *sampler = sample_sampler(model, sample);
  Bytes payload = payloads_get(&model->samples.payloads, sample);
  JsonValue fields = json_sized_text(payload.at, payload.left);
  if (sampler->format && payload.left) {
    TRY(trace_json(sampler->format, sample_payload(model, sample), &timeline->scratch));
    fields = scratch_text(timeline);
  }
  return add_marker(
      timeline,
      (Marker){sample_context(model, sample)->utid, model->events.items[sampler->event].label, CATEGORY_TRACEPOINT,
               PHASE_INSTANT, timeline_sample_time(timeline, sample), .sample = sample},
      JSON_MEMBERS({"type", json_text("Tracepoint")}, {"fields", own_fields(fields)}));
}

/* The two tracepoints of a system call are shown as that call alone. */
static int add_calls_and_tracepoints(Timeline *timeline, bool *is_in_call) {
  const Profile *profile = timeline->profile;
  const Model *model = &profile->model;
  for (uint32_t id = 0; id < profile->syscalls.calls.count; id++) {
    const Syscall *call = chunked_at(&profile->syscalls.calls, id);
    TRY(job_poll_at(timeline->budget.job, id));
    TRY(add_syscall(timeline, call));
    if (call->enter != NO_ID) is_in_call[call->enter] = true;
    if (call->exit != NO_ID) is_in_call[call->exit] = true;
  }
  for (SampleWalk walk = sample_walk(&profile->shown, timeline->selection, BY_SAMPLER); sample_walk_next(&walk);) {
    TRY(job_poll_at(timeline->budget.job, walk.next));
    if (model->events.items[sample_event(model, walk.sample)].is_tracepoint && !is_in_call[walk.sample] &&
        sample_ts(model, walk.sample) != NO_VALUE)
      TRY(add_tracepoint(timeline, walk.sample));
  }
  return SQLITE_OK;
}

int timeline_add_markers(Timeline *timeline) {
  const Profile *profile = timeline->profile;
  const Schedule *schedule = profile->scheduling.schedule;
  for (uint32_t id = 0; profile->model.runs.count <= 1 && id < schedule->states.count; id++) {
    TRY(job_poll_at(timeline->budget.job, id));
    TRY(add_state(timeline, chunked_at(&schedule->states, id)));
  }
  bool *is_in_call = items_new_filled(profile->model.samples.count, sizeof *is_in_call, false);
  int rc = is_in_call ? add_calls_and_tracepoints(timeline, is_in_call) : SQLITE_NOMEM;
  sqlite3_free(is_in_call);
  return rc;
}
