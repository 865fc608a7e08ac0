/* Feeds the scheduler's tracepoints and SWITCH records to the tracker in time order. */
#include "vtab/analysis/sched/scheduling.h"

#include "vtab/analysis/sched/decoding.h"
#include "vtab/analysis/sched/endings.h"
#include "vtab/analysis/sched/repeats.h"
#include "vtab/analysis/sched/tracker.h"

typedef struct {
  const Model *model;
  Scheduling *scheduling;
  StateTracker tracker;
  Decoding decoding;
  bool sees_every_switch; /* there are SWITCH records, or sched_switch has a period of 1 */
  bool may_repeat;        /* a tracepoint has several events */
  Repeats repeats;
  uint32_t *leaving;       /* for each thread, the context-switches sample that awaits its OUT record */
  uint32_t first_unbroken; /* no records were lost since this sample */
} EventReader;

/* If SWITCH records were recorded too, one switch arrives three times: as the tracepoint, as an OUT record, and as an
 * IN record. The `awaits` flags make the later ones count as repeats. */
static int apply_switch(EventReader *reader, Moment at, uint32_t previous, uint16_t state, uint32_t next,
                        int16_t priority, bool is_tracepoint) {
  StateTracker *tracker = &reader->tracker;
  TRY(tracker_switch_out(tracker, at, previous, state));
  TRY(tracker_switch_in(tracker, at, next, priority));
  if (previous != NO_ID) tracker->threads.items[previous].awaits_out = is_tracepoint;
  tracker->threads.items[next].awaits_out = false;
  tracker->threads.items[next].awaits_in = true;
  return SQLITE_OK;
}

static uint32_t stack_depth(const Model *model, uint32_t sample) {
  uint32_t callsite = sample_callsite(model, sample);
  return callsite == NO_ID ? 0 : model->callsites.items[callsite].depth + 1;
}

/* If several samples report one switch, the state keeps the one with the deepest stack. */
static int absorb_if_repeat(EventReader *reader, Sighting sighting, bool *is_repeat) {
  uint32_t first;
  TRY(repeats_find_first(&reader->repeats, sighting, &first));
  *is_repeat = first != sighting.sample;
  ThreadState *state =
      *is_repeat && sighting.tracepoint == SCHED_SWITCH ? tracker_left_in(&reader->tracker, sighting.current) : NULL;
  if (state && stack_depth(reader->model, sighting.sample) > stack_depth(reader->model, state->sample))
    state->sample = sighting.sample;
  return SQLITE_OK;
}

/* A context-switches sample comes after the switch's tracepoint, and before its OUT record. It replaces the
 * tracepoint's sample only if that sample has no stack. */
static void note_leaving(EventReader *reader, uint32_t sample) {
  const Model *model = reader->model;
  const StateTracker *tracker = &reader->tracker;
  uint32_t utid = sample_context(model, sample)->utid;
  if (utid == NO_ID || utid == IDLE_TASK || sample_ts(model, sample) == NO_VALUE) return;
  if (utid >= tracker->threads.count || !tracker->threads.items[utid].awaits_out) {
    uint32_t *kept = &reader->leaving[utid];
    if (*kept == NO_ID || *kept < reader->first_unbroken || stack_depth(model, sample) >= stack_depth(model, *kept))
      *kept = sample;
    return;
  }
  ThreadState *state = reader->sees_every_switch ? tracker_left_in(tracker, utid) : NULL;
  if (state && state->sample >= reader->first_unbroken && stack_depth(model, state->sample) <= 1 &&
      stack_depth(model, sample) > 1)
    state->sample = sample;
}

/* Gives the thread's waiting context-switches sample, or NO_ID. Any SWITCH record of the thread uses the sample up. */
static uint32_t take_leaving(EventReader *reader, uint32_t utid) {
  if (!reader->leaving || utid >= reader->model->threads.count) return NO_ID;
  uint32_t sample = reader->leaving[utid];
  reader->leaving[utid] = NO_ID;
  return sample < reader->first_unbroken ? NO_ID : sample;
}

/* With -F or -c, the kernel skips some switches. Only a period above 1 in the next sample shows that. */
static int lose_if_thinned(EventReader *reader, Moment at) {
  if (reader->sees_every_switch || sample_period(reader->model, at.sample) <= 1) return SQLITE_OK;
  reader->scheduling->coverage.thinned_switches++;
  return tracker_lose(&reader->tracker, at.cpu);
}

static int apply_wakeup(EventReader *reader, Moment at, Role role, const SchedEvent *event) {
  Wakeup wakeup = {.waker = event->current, .in_interrupt = event->in_interrupt};
  wakeup.is_creation = role == SCHED_WAKEUP_NEW;
  if (wakeup.is_creation) wakeup.in_interrupt = 0;
  if (role != SCHED_WAKEUP) return tracker_wake(&reader->tracker, at, event->target, &wakeup);
  /* sched_wakeup may fire on the woken thread's CPU, so it is trusted to name the waker only if sched_waking was not
   * recorded. */
  if (reader->decoding.samplers_in_role[SCHED_WAKING]) wakeup = (Wakeup){.waker = NO_ID, .in_interrupt = -1};
  return tracker_finish_waking(&reader->tracker, at, event->target, &wakeup);
}

/* A program is already on a CPU when perf starts to follow it, so no SWITCH record begins its first stay. */
static int begin_first_stay(EventReader *reader, uint32_t sample) {
  const Model *model = reader->model;
  const Coverage *coverage = &reader->scheduling->coverage;
  if (!coverage->is_partial || !coverage->has_switch_records) return SQLITE_OK;
  StateTracker *tracker = &reader->tracker;
  uint32_t utid = sample_context(model, sample)->utid;
  if (utid < tracker->threads.count && tracker->threads.items[utid].is_followed) return SQLITE_OK;
  Moment at = {sample_ts(model, sample), sample_cpu(model, sample), NO_ID};
  if (utid == NO_ID || model->threads.items[utid].tid <= 0 || at.ts == NO_VALUE) return SQLITE_OK;
  TRY(tracker_follow(tracker, utid));
  return tracker->threads.items[utid].stay == NO_ID ? tracker_switch_in(tracker, at, utid, INT16_MIN) : SQLITE_OK;
}

static int apply_sample(EventReader *reader, uint32_t sample) {
  const Model *model = reader->model;
  const Decoder *decoder = decoder_of(&reader->decoding, sample);
  if (!decoder->role) {
    if (reader->leaving && decoder->counts_switches) note_leaving(reader, sample);
    return decoder->shows_running ? begin_first_stay(reader, sample) : SQLITE_OK;
  }
  Moment at = {sample_ts(model, sample), sample_cpu(model, sample), sample};
  const SchedEvent *event;
  TRY(decode(&reader->decoding, decoder, sample, &event));
  if (event->current == NO_ID || event->target == NO_ID || event->state == NO_STATE || at.ts == NO_VALUE) {
    reader->scheduling->coverage.unreadable_events++;
    return SQLITE_OK;
  }
  if (reader->may_repeat) {
    Sighting sighting = {at.ts,        sample,       sample_event(model, sample), event->current, event->target, at.cpu,
                         event->state, decoder->role};
    bool is_repeat;
    TRY(absorb_if_repeat(reader, sighting, &is_repeat));
    if (is_repeat) return SQLITE_OK;
  }
  if (decoder->role != SCHED_SWITCH) return apply_wakeup(reader, at, decoder->role, event);
  TRY(lose_if_thinned(reader, at));
  return apply_switch(reader, at, event->current, event->state, event->target, event->priority, true);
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
  at.sample = take_leaving(reader, utid);
  if (record_repeats(tracker, record, utid, next)) return SQLITE_OK;
  if (record->kind == SWITCH_IN) return utid == NO_ID ? SQLITE_OK : tracker_switch_in(tracker, at, utid, INT16_MIN);
  uint16_t name = record->kind == SWITCH_PREEMPTED ? NAME_PREEMPTED
                  : utid == IDLE_TASK              ? NAME_RUNNABLE
                  : utid == NO_ID                  ? NAME_DEAD
                                                   : NAME_SLEEPING;
  return next == NO_ID ? tracker_switch_out(tracker, at, utid, name)
                       : apply_switch(reader, at, utid, name, next, INT16_MIN, false);
}

/* The processor does not look ahead past the end of a page by itself. */
__attribute__((always_inline)) static inline void prefetch_sample(const Samples *samples, uint32_t sample) {
  if (sample >= samples->payloads.values.count) return;
  __builtin_prefetch(chunked_at(&samples->ts, sample));
  __builtin_prefetch(chunked_at(&samples->payloads.values, sample));
  __builtin_prefetch(chunked_at(&samples->sampler, sample));
  __builtin_prefetch(chunked_at(&samples->cpu, sample));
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
      if (sample % 8 == 0) prefetch_sample(&model->samples, sample + 256);
      TRY(apply_sample(reader, sample));
    }
    TRY(job_poll_at(job, i));
    if (record && record->kind == SWITCH_LOST) reader->first_unbroken = sample;
    if (record) TRY(apply_record(reader, record));
  }
  return SQLITE_OK;
}

static void survey_sources(EventReader *reader) {
  const uint32_t *in_role = reader->decoding.samplers_in_role;
  const Model *model = reader->model;
  Coverage *coverage = &reader->scheduling->coverage;
  for (uint32_t i = 0; i < model->switches.count; i++)
    *(chunked_at(&model->switches, i)->kind == SWITCH_LOST ? &coverage->has_losses : &coverage->has_switch_records) =
        true;
  reader->sees_every_switch = coverage->has_switch_records;
  uint32_t in_cgroups = 0;
  for (uint32_t i = 0; i < model->samplers.count; i++) {
    if (reader->decoding.decoders[i].role != SCHED_SWITCH) continue;
    const Event *event = &model->events.items[model->samplers.items[i].event];
    reader->sees_every_switch |= !event->is_frequency && event->rate == 1;
    in_cgroups += event->cgroup && strcmp(event->cgroup, "/") != 0;
  }
  coverage->is_partial = model->runs.items[0].follows_tasks || (in_cgroups && in_cgroups == in_role[SCHED_SWITCH]);
  for (int role = SCHED_SWITCH; role < ROLE_COUNT; role++) reader->may_repeat |= in_role[role] > 1;
}

/* Allocates `leaving`, unless only totals are wanted, which do not refer to samples. */
static int prepare_leaving(EventReader *reader) {
  bool is_counted = false;
  for (uint32_t i = 0; i < reader->model->samplers.count; i++)
    is_counted |= reader->decoding.decoders[i].counts_switches;
  if (!is_counted || !reader->tracker.ledger.rows) return SQLITE_OK;
  reader->leaving = items_new_filled(reader->model->threads.count, sizeof *reader->leaving, FILL_NO_ID);
  return reader->leaving ? SQLITE_OK : SQLITE_NOMEM;
}

static int build(EventReader *reader, KeyedColumn *order, Job *job) {
  static const char *const usual[] = {[NAME_RUNNING] = "Running",
                                      [NAME_RUNNABLE] = "R",
                                      [NAME_PREEMPTED] = "R+",
                                      [NAME_SLEEPING] = "S",
                                      [NAME_DEAD] = "X"};
  Schedule *schedule = &reader->scheduling->built;
  const uint32_t *in_role = reader->decoding.samplers_in_role;
  TRY(decoding_init(&reader->decoding, reader->model, reader->scheduling));
  survey_sources(reader);
  if (!reader->scheduling->coverage.has_switch_records && !in_role[SCHED_SWITCH]) return SQLITE_OK;
  schedule->has_wakeups = in_role[SCHED_WAKING] || in_role[SCHED_WAKEUP];
  for (size_t i = 0; i < COUNT_OF(usual); i++) TRY(array_push(&schedule->names, state_named(usual[i])));
  TRY(decoding_start(&reader->decoding, job));
  TRY(prepare_leaving(reader));
  TRY(merge(reader, order, job));
  TRY(tracker_finish(&reader->tracker));
  return endings_settle(&reader->tracker, job);
}

static int follow_events(Scheduling *scheduling, const Model *model, Ledger ledger, Job *job) {
  *scheduling = (Scheduling){model->has_schedule ? &model->schedule : &scheduling->built, .start = model->start_ts,
                             .end = model->end_ts};
  TRY(threads_init(&scheduling->threads, model));
  if (model->has_schedule || model->runs.count != 1) return SQLITE_OK;
  EventReader reader = {model, scheduling, {scheduling, ledger}};
  KeyedColumn order = {0};
  int rc = build(&reader, &order, job);
  chunked_free(&order);
  decoding_free(&reader.decoding);
  tracker_free(&reader.tracker);
  repeats_free(&reader.repeats);
  sqlite3_free(reader.leaving);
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
