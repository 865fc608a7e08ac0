/* Decodes the scheduler's tracepoints and SWITCH records, and feeds them to the tracker in time order. */
#include "vtab/analysis/sched/scheduling.h"

#include "vtab/analysis/sched/endings.h"
#include "vtab/analysis/sched/payload_tids.h"
#include "vtab/analysis/sched/repeats.h"
#include "vtab/analysis/sched/state_letters.h"
#include "vtab/analysis/sched/tracker.h"

enum { IN_INTERRUPT = 0x08 | 0x10 | 0x40 }; /* common_flags: hard irq, soft irq, NMI */

typedef enum { NOT_SCHEDULING, SCHED_SWITCH, SCHED_WAKING, SCHED_WAKEUP, SCHED_WAKEUP_NEW, ROLE_COUNT } Role;

/* For each sampler. */
typedef struct {
  Role role;
  bool swap;
  const TraceField *flags, *state, *priority;
  TaskFields current, target; /* who fired it, and who is switched in or woken */
} Decoder;

typedef struct {
  const Model *model;
  Scheduling *scheduling;
  StateTracker tracker;
  Decoder *decoders;
  StateLetters letters;
  uint32_t samplers_in_role[ROLE_COUNT];
  bool sees_every_switch; /* some source does not skip any by design */
  bool may_repeat;        /* a tracepoint has several events */
  Repeats repeats;
  Map name_by_state;
  PayloadTids tids;
} EventReader;

static void decoder_init(EventReader *reader, const TraceFormat *format, Decoder *decoder) {
  static const char *const names[] = {"", "sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup",
                                      "sched:sched_wakeup_new"};
  for (size_t role = SCHED_SWITCH; role < COUNT_OF(names); role++) {
    if (!strcmp(format->name, names[role])) decoder->role = (Role)role;
  }
  bool is_switch = decoder->role == SCHED_SWITCH;
  decoder->swap = format->swap;
  decoder->flags = trace_field_find(format, "common_flags");
  decoder->state = trace_field_find(format, "prev_state");
  decoder->priority = trace_field_find(format, "next_prio");
  decoder->current = (TaskFields){trace_field_find(format, is_switch ? "prev_pid" : "common_pid"),
                                  trace_field_find(format, "prev_comm")};
  decoder->target = (TaskFields){trace_field_find(format, is_switch ? "next_pid" : "pid"),
                                 trace_field_find(format, is_switch ? "next_comm" : "comm")};
  if (is_switch) reader->letters = state_letters_parse(format->print_format);
  reader->may_repeat |= reader->samplers_in_role[decoder->role]++ && decoder->role;
  reader->scheduling->built.has_wakeups |= decoder->role == SCHED_WAKING || decoder->role == SCHED_WAKEUP;
}

static const Decoder *decoder_of(const EventReader *reader, uint32_t sample) {
  return &reader->decoders[*chunked_at(&reader->model->samples.sampler, sample)];
}

static Bytes payload_of(const EventReader *reader, uint32_t sample) {
  Bytes payload = payloads_get(&reader->model->samples.payloads, sample);
  payload.swap = decoder_of(reader, sample)->swap;
  return payload;
}

/* With `is_met`, a flag for each thread, it reads only each thread's first sample. */
static int learn_tids_from_samples(EventReader *reader, bool *is_met, Job *job) {
  const Model *model = reader->model;
  uint32_t last_utid = NO_ID;
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(job, sample));
    uint32_t utid = sample_context(model, sample)->utid;
    if (utid == NO_ID || (is_met ? is_met[utid] : utid == last_utid)) continue;
    const Decoder *decoder = decoder_of(reader, sample);
    if (!decoder->role || model->threads.items[utid].tid <= 0) continue;
    int64_t tid = trace_field_number(decoder->current.tid, payload_of(reader, sample));
    if (tid <= 0) continue;
    last_utid = utid;
    if (is_met) is_met[utid] = true;
    TRY(payload_tids_learn(&reader->tids, tid, utid));
  }
  return SQLITE_OK;
}

/* First samples tell whether there is a namespace. In one, a tid may be reused unseen, so all samples are needed. */
static int learn_local_tids(EventReader *reader, Job *job) {
  bool *is_met = items_new_filled(reader->model->threads.count, sizeof *is_met, 0);
  int rc = is_met ? learn_tids_from_samples(reader, is_met, job) : SQLITE_NOMEM;
  sqlite3_free(is_met);
  return !rc && reader->tids.is_in_namespace ? learn_tids_from_samples(reader, NULL, job) : rc;
}

static int name_of_state(EventReader *reader, uint64_t state, uint16_t *name) {
  Schedule *schedule = &reader->scheduling->built;
  uint32_t id = map_get(&reader->name_by_state, (Key){state, 0});
  if (id == NO_ID && schedule->names.count < NO_STATE) {
    char letters[MAX_STATE_LETTERS + 1];
    state_letters_spell(&reader->letters, state, letters);
    const char *text = NULL;
    if (*letters) TRY(strings_intern(reader->model->strings, letters, sizeof letters, &text));
    TRY(map_intern(&reader->name_by_state, ((Key){state, 0}), &schedule->names, &id, state_named(text)));
  }
  *name = id == NO_ID ? NO_STATE : (uint16_t)id;
  return SQLITE_OK;
}

/* With SWITCH records too, one switch comes as the tracepoint, then an OUT, then an IN. */
static int apply_switch(EventReader *reader, Moment at, uint32_t previous, uint16_t state, uint32_t next,
                        int64_t priority) {
  StateTracker *tracker = &reader->tracker;
  TRY(tracker_switch_out(tracker, at, previous, state));
  TRY(tracker_switch_in(tracker, at, next, priority));
  if (previous != NO_ID) tracker->threads.items[previous].awaits_out = at.sample != NO_ID;
  tracker->threads.items[next].awaits_out = false;
  tracker->threads.items[next].awaits_in = true;
  return SQLITE_OK;
}

static uint32_t stack_depth(const Model *model, uint32_t sample) {
  uint32_t callsite = sample_callsite(model, sample);
  return callsite == NO_ID ? 0 : model->callsites.items[callsite].depth + 1;
}

/* Of the samples of one switch, a state keeps the one that has the most of its stack. */
static int absorb_if_repeat(EventReader *reader, Report report, bool *is_repeat) {
  uint32_t first;
  TRY(repeats_find_first(&reader->repeats, report, &first));
  *is_repeat = first != report.sample;
  ThreadState *state =
      *is_repeat && report.tracepoint == SCHED_SWITCH ? tracker_left_in(&reader->tracker, report.current) : NULL;
  if (state && stack_depth(reader->model, report.sample) > stack_depth(reader->model, state->sample))
    state->sample = report.sample;
  return SQLITE_OK;
}

/* With -F or -c, the kernel passes over switches, and only the period of the next sample tells of them. */
static int lose_if_thinned(EventReader *reader, Moment at) {
  if (reader->sees_every_switch || sample_period(reader->model, at.sample) <= 1) return SQLITE_OK;
  reader->scheduling->coverage.thinned_switches++;
  return tracker_lose(&reader->tracker, at.cpu);
}

static int apply_sample(EventReader *reader, uint32_t sample) {
  const Model *model = reader->model;
  const Decoder *decoder = decoder_of(reader, sample);
  if (!decoder->role) return SQLITE_OK;
  Moment at = {sample_ts(model, sample), sample_cpu(model, sample), sample};
  Bytes payload = payload_of(reader, sample);
  uint32_t current, target;
  uint16_t name = NAME_RUNNABLE;
  TRY(payload_thread(&reader->tids, decoder->current, payload, at.ts, &current));
  TRY(payload_thread(&reader->tids, decoder->target, payload, at.ts, &target));
  if (decoder->role == SCHED_SWITCH)
    TRY(name_of_state(reader, (uint64_t)trace_field_number(decoder->state, payload), &name));
  if (current == NO_ID || target == NO_ID || name == NO_STATE || at.ts == NO_VALUE) {
    reader->scheduling->coverage.unreadable_events++;
    return SQLITE_OK;
  }
  bool is_repeat = false;
  if (reader->may_repeat) {
    Report report = {at.ts, sample, sample_event(model, sample), current, target, at.cpu, name, decoder->role};
    TRY(absorb_if_repeat(reader, report, &is_repeat));
  }
  if (is_repeat) return SQLITE_OK;
  if (decoder->role == SCHED_SWITCH) {
    TRY(lose_if_thinned(reader, at));
    return apply_switch(reader, at, current, name, target, trace_field_number(decoder->priority, payload));
  }

  int64_t flags = trace_field_number(decoder->flags, payload);
  Wakeup wakeup = {.waker = current, .in_interrupt = flags == NO_VALUE ? -1 : (flags & IN_INTERRUPT) != 0};
  wakeup.is_creation = decoder->role == SCHED_WAKEUP_NEW;
  if (wakeup.is_creation) wakeup.in_interrupt = 0;
  if (decoder->role != SCHED_WAKEUP) return tracker_wake(&reader->tracker, at, target, wakeup);
  /* sched_wakeup may fire on the woken thread's CPU, so it names the waker only for want of sched_waking. */
  if (reader->samplers_in_role[SCHED_WAKING]) wakeup = (Wakeup){.waker = NO_ID, .in_interrupt = -1};
  return tracker_finish_waking(&reader->tracker, at, target, wakeup);
}

/* Whether the CPU's last stay is this thread's. The idle task is on many CPUs at once, so its own flags cannot tell. */
static bool is_on_cpu(const StateTracker *tracker, uint32_t utid, uint16_t cpu) {
  return utid != NO_ID && tracker_occupant(tracker, cpu).utid == utid;
}

static bool record_repeats(StateTracker *tracker, const SwitchRecord *record, uint32_t utid, uint32_t next) {
  if (record->has_next && next != utid && is_on_cpu(tracker, next, record->cpu)) return true;
  if (utid == IDLE_TASK) return record->kind == SWITCH_IN && is_on_cpu(tracker, utid, record->cpu);
  if (utid >= tracker->threads.count) return false;
  ThreadTrack *track = &tracker->threads.items[utid];
  bool *awaited = record->kind == SWITCH_IN ? &track->awaits_in : &track->awaits_out, was_awaited = *awaited;
  track->awaits_in = track->awaits_out = false;
  return was_awaited;
}

static int apply_record(EventReader *reader, const SwitchRecord *record) {
  StateTracker *tracker = &reader->tracker;
  if (record->kind == SWITCH_LOST) return tracker_lose(tracker, record->cpu);
  Threads *threads = &reader->scheduling->threads;
  Moment at = {record->time, record->cpu, NO_ID};
  uint32_t utid = NO_ID, next = NO_ID;
  if (record->tid != EXITED_TID) TRY(threads_find_or_add(threads, record->tid, at.ts, &utid));
  if (record->has_next && record->next_tid != EXITED_TID)
    TRY(threads_find_or_add(threads, record->next_tid, at.ts, &next));
  if (utid != NO_ID) TRY(tracker_follow(tracker, utid));
  if (record_repeats(tracker, record, utid, next)) return SQLITE_OK;
  if (record->kind == SWITCH_IN) return utid == NO_ID ? SQLITE_OK : tracker_switch_in(tracker, at, utid, NO_VALUE);
  uint16_t name = record->kind == SWITCH_PREEMPTED ? NAME_PREEMPTED
                  : utid == IDLE_TASK              ? NAME_RUNNABLE
                  : utid == NO_ID                  ? NAME_DEAD
                                                   : NAME_SLEEPING;
  return next == NO_ID ? tracker_switch_out(tracker, at, utid, name)
                       : apply_switch(reader, at, utid, name, next, NO_VALUE);
}

static int merge(EventReader *reader, KeyedColumn *order, Job *job) {
  const Model *model = reader->model;
  uint32_t count = model->switches.count, sample = 0;
  TRY(chunked_resize(order, count));
  for (uint32_t i = 0; i < count; i++)
    *chunked_at(order, i) = (Keyed){sort_key_of(chunked_at(&model->switches, i)->time), i};
  TRY(keyed_column_sort(order));
  for (uint32_t i = 0; i <= count; i++) {
    uint32_t id = i < count ? chunked_at(order, i)->id : NO_ID;
    const SwitchRecord *record = id == NO_ID ? NULL : chunked_at(&model->switches, id);
    /* A loss is written just before the next record that fits, and with its time. */
    int64_t until = !record ? INT64_MAX : record->time - (record->kind == SWITCH_LOST);
    for (; sample < model->samples.count && sample_ts(model, sample) <= until; sample++) {
      TRY(job_poll_at(job, sample));
      TRY(apply_sample(reader, sample));
    }
    TRY(job_poll_at(job, i));
    if (record) TRY(apply_record(reader, record));
  }
  return SQLITE_OK;
}

static void prepare_decoders(EventReader *reader) {
  const Model *model = reader->model;
  Coverage *coverage = &reader->scheduling->coverage;
  for (uint32_t i = 0; i < model->switches.count; i++)
    *(chunked_at(&model->switches, i)->kind == SWITCH_LOST ? &coverage->has_losses : &coverage->has_switch_records) =
        true;
  reader->sees_every_switch = coverage->has_switch_records;
  uint32_t in_cgroups = 0;
  for (uint32_t i = 0; i < model->samplers.count; i++) {
    const Sampler *sampler = &model->samplers.items[i];
    const Event *event = &model->events.items[sampler->event];
    if (sampler->format) decoder_init(reader, sampler->format, &reader->decoders[i]);
    if (reader->decoders[i].role != SCHED_SWITCH) continue;
    reader->sees_every_switch |= !event->is_frequency && event->rate == 1;
    in_cgroups += event->cgroup && strcmp(event->cgroup, "/") != 0;
  }
  coverage->is_partial =
      model->runs.items[0].follows_tasks || (in_cgroups && in_cgroups == reader->samplers_in_role[SCHED_SWITCH]);
}

static int build(EventReader *reader, KeyedColumn *order, Job *job) {
  static const char *const usual[] = {[NAME_RUNNING] = "Running",
                                      [NAME_RUNNABLE] = "R",
                                      [NAME_PREEMPTED] = "R+",
                                      [NAME_SLEEPING] = "S",
                                      [NAME_DEAD] = "X"};
  Schedule *schedule = &reader->scheduling->built;
  prepare_decoders(reader);
  bool has_switches = reader->scheduling->coverage.has_switch_records || reader->samplers_in_role[SCHED_SWITCH];
  schedule->has_wakeups &= has_switches;
  if (!has_switches) return SQLITE_OK;
  for (size_t i = 0; i < COUNT_OF(usual); i++) TRY(array_push(&schedule->names, state_named(usual[i])));
  TRY(learn_local_tids(reader, job));
  TRY(merge(reader, order, job));
  TRY(tracker_finish(&reader->tracker));
  return endings_settle(&reader->tracker, job);
}

static int follow_events(Scheduling *scheduling, const Model *model, Ledger ledger, Job *job) {
  *scheduling = (Scheduling){model->has_schedule ? &model->schedule : &scheduling->built, .start = model->start_ts,
                             .end = model->end_ts};
  TRY(threads_init(&scheduling->threads, model));
  if (model->has_schedule || model->runs.count != 1) return SQLITE_OK;
  EventReader reader = {model,
                        scheduling,
                        {scheduling, ledger},
                        items_new_filled(model->samplers.count, sizeof(Decoder), 0),
                        .tids = {&scheduling->threads, model->strings}};
  KeyedColumn order = {0};
  int rc = reader.decoders ? build(&reader, &order, job) : SQLITE_NOMEM;
  chunked_free(&order);
  sqlite3_free(reader.decoders);
  tracker_free(&reader.tracker);
  repeats_free(&reader.repeats);
  map_free(&reader.name_by_state);
  payload_tids_free(&reader.tids);
  return rc;
}

int scheduling_build(Scheduling *scheduling, const Model *model, Job *job) {
  return follow_events(scheduling, model, (Ledger){.rows = &scheduling->built}, job);
}

int scheduling_sum(Scheduling *scheduling, const Model *model, StateTotals *totals, Job *job) {
  return follow_events(scheduling, model, (Ledger){.totals = totals}, job);
}

void scheduling_free(Scheduling *scheduling) {
  schedule_free(&scheduling->built);
  threads_free(&scheduling->threads);
  *scheduling = (Scheduling){0};
}
