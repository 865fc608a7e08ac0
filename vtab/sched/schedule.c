/* Decodes the scheduler's tracepoints and SWITCH records, and feeds them to the state machine in time order. */
#include "vtab/base/sort.h"
#include "vtab/profile/tasks.h"
#include "vtab/sched/machine.h"
#include "vtab/sched/state_letters.h"

enum { IN_INTERRUPT = 0x08 | 0x10 | 0x40 }; /* common_flags: hard irq, soft irq, NMI */

enum { MOST_RESERVED = 8 << 20 };

typedef enum { NOT_SCHEDULING, SCHED_SWITCH, SCHED_WAKING, SCHED_WAKEUP, SCHED_WAKEUP_NEW } Role;

typedef struct {
  const TraceField *tid, *name;
} TaskFields;

/* For each event. */
typedef struct {
  Role role;
  const TraceField *flags, *state, *priority;
  TaskFields current, target; /* who fired it, and who is switched in or woken */
} Decoder;

typedef struct {
  Profile *profile;
  StateMachine machine;
  Decoder *decoders;
  StateLetters letters;
  bool has_waking;
  Map name_by_state;
  /* Payloads have the tids of the root pid namespace, and samples those of the recorder's. */
  bool is_in_namespace;
  Map local_tids, outsiders;
} Builder;

static void decoder_init(Builder *builder, const TraceFormat *format, Decoder *decoder) {
  static const char *const names[] = {"", "sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup",
                                      "sched:sched_wakeup_new"};
  for (size_t role = SCHED_SWITCH; role < COUNT_OF(names); role++) {
    if (!strcmp(format->name, names[role])) decoder->role = (Role)role;
  }
  bool is_switch = decoder->role == SCHED_SWITCH;
  decoder->flags = trace_field_find(format, "common_flags");
  decoder->state = trace_field_find(format, "prev_state");
  decoder->priority = trace_field_find(format, "next_prio");
  decoder->current = (TaskFields){trace_field_find(format, is_switch ? "prev_pid" : "common_pid"),
                                  trace_field_find(format, "prev_comm")};
  decoder->target = (TaskFields){trace_field_find(format, is_switch ? "next_pid" : "pid"),
                                 trace_field_find(format, is_switch ? "next_comm" : "comm")};
  if (is_switch) builder->letters = state_letters_parse(format->print_format);
  builder->has_waking |= decoder->role == SCHED_WAKING;
  builder->profile->schedule.has_wakeups |= decoder->role == SCHED_WAKING || decoder->role == SCHED_WAKEUP;
}

static int learn_local_tids(Builder *builder) {
  const Profile *profile = builder->profile;
  uint32_t last_utid = NO_ID;
  for (uint32_t sample = 0; sample < profile->samples.count; sample++) {
    const Decoder *decoder = &builder->decoders[profile->samples.event[sample]];
    uint32_t utid = sample_context(profile, sample)->utid;
    if (!decoder->role || utid == NO_ID || utid == last_utid || profile->threads.items[utid].tid <= 0) continue;
    int64_t tid = trace_field_number(decoder->current.tid, payloads_get(&profile->samples.raw, sample));
    if (tid <= 0) continue;
    last_utid = utid;
    builder->is_in_namespace |= tid != profile->threads.items[utid].tid;
    TRY(map_put(&builder->local_tids, (Key){(uint64_t)tid, 0}, (uint32_t)profile->threads.items[utid].tid));
  }
  return SQLITE_OK;
}

static int thread_of_tid(Builder *builder, int32_t tid, int64_t ts, uint32_t *utid) {
  *utid = thread_at(builder->profile, tid, ts);
  return *utid == NO_ID ? thread_add_unrecorded(builder->profile, tid, true, utid) : SQLITE_OK;
}

static int thread_of_root_tid(Builder *builder, int32_t tid, int64_t ts, uint32_t *utid) {
  if (!builder->is_in_namespace || !tid) return thread_of_tid(builder, tid, ts, utid);
  Key key = {(uint64_t)tid, 0};
  uint32_t local = map_get(&builder->local_tids, key);
  if (local != NO_ID) return thread_of_tid(builder, (int32_t)local, ts, utid);
  *utid = map_get(&builder->outsiders, key);
  if (*utid != NO_ID) return SQLITE_OK;
  TRY(thread_add_unrecorded(builder->profile, tid, false, utid));
  return map_put(&builder->outsiders, key, *utid);
}

/* NO_ID if the payload has no such field. */
static int thread_in_payload(Builder *builder, TaskFields fields, Bytes payload, int64_t ts, uint32_t *utid) {
  int64_t tid = trace_field_number(fields.tid, payload);
  *utid = NO_ID;
  if (tid < 0 || tid > INT32_MAX) return SQLITE_OK;
  TRY(thread_of_root_tid(builder, (int32_t)tid, ts, utid));
  Thread *thread = &builder->profile->threads.items[*utid];
  if (thread->name || !fields.name) return SQLITE_OK;
  Bytes name = trace_field_bytes(fields.name, payload);
  return name.left ? strings_intern(&builder->profile->strings, (const char *)name.at, name.left, &thread->name)
                   : SQLITE_OK;
}

static int name_of_state(Builder *builder, uint64_t state, uint16_t *name) {
  Schedule *schedule = &builder->profile->schedule;
  uint32_t id = map_get(&builder->name_by_state, (Key){state, 0});
  if (id == NO_ID && schedule->names.count < NO_STATE) {
    char letters[MAX_STATE_LETTERS + 1];
    state_letters_spell(&builder->letters, state, letters);
    StateName entry = {.kind = *letters == 'R' ? STATE_RUNNABLE : strpbrk(letters, "XZx") ? STATE_DEAD : STATE_BLOCKED};
    if (*letters) TRY(strings_intern(&builder->profile->strings, letters, sizeof letters, &entry.name));
    TRY(map_intern(&builder->name_by_state, ((Key){state, 0}), &schedule->names, &id, entry));
  }
  *name = id == NO_ID ? NO_STATE : (uint16_t)id;
  return SQLITE_OK;
}

/* With SWITCH records too, one switch comes as the tracepoint, then an OUT, then an IN. */
static int apply_switch(Builder *builder, Moment at, uint32_t previous, uint16_t state, uint32_t next,
                        int64_t priority) {
  StateMachine *machine = &builder->machine;
  TRY(machine_switch_out(machine, at, previous, state));
  TRY(machine_switch_in(machine, at, next, priority));
  if (previous != NO_ID) machine->threads.items[previous].awaits_out = at.sample != NO_ID;
  machine->threads.items[next].awaits_out = false;
  machine->threads.items[next].awaits_in = true;
  return SQLITE_OK;
}

static int apply_sample(Builder *builder, uint32_t sample) {
  Profile *profile = builder->profile;
  const Decoder *decoder = &builder->decoders[profile->samples.event[sample]];
  if (!decoder->role) return SQLITE_OK;
  Moment at = {profile->samples.ts[sample], profile->samples.cpu[sample], sample};
  Bytes payload = payloads_get(&profile->samples.raw, sample);
  uint32_t current, target;
  uint16_t name = NAME_RUNNABLE;
  TRY(thread_in_payload(builder, decoder->current, payload, at.ts, &current));
  TRY(thread_in_payload(builder, decoder->target, payload, at.ts, &target));
  if (decoder->role == SCHED_SWITCH)
    TRY(name_of_state(builder, (uint64_t)trace_field_number(decoder->state, payload), &name));
  if (current == NO_ID || target == NO_ID || name == NO_STATE || at.ts == NO_VALUE) {
    profile->schedule.unreadable_events++;
    return SQLITE_OK;
  }
  if (decoder->role == SCHED_SWITCH)
    return apply_switch(builder, at, current, name, target, trace_field_number(decoder->priority, payload));

  int64_t flags = trace_field_number(decoder->flags, payload);
  Wakeup wakeup = {.waker = current, .in_interrupt = flags == NO_VALUE ? -1 : (flags & IN_INTERRUPT) != 0};
  wakeup.is_creation = decoder->role == SCHED_WAKEUP_NEW;
  if (wakeup.is_creation) wakeup.in_interrupt = 0;
  if (decoder->role != SCHED_WAKEUP) return machine_wake(&builder->machine, at, target, wakeup);
  /* sched_wakeup may fire on the woken thread's CPU, so it names the waker only for want of sched_waking. */
  if (builder->has_waking) wakeup = (Wakeup){.waker = NO_ID, .in_interrupt = -1};
  return machine_finish_waking(&builder->machine, at, target, wakeup);
}

/* Whether the CPU's last stay is this thread's. The idle task is on many CPUs at once, so its own flags cannot tell. */
static bool is_on_cpu(const StateMachine *machine, uint32_t utid, uint16_t cpu) {
  uint32_t stay = cpu < machine->stay_by_cpu.count ? machine->stay_by_cpu.items[cpu] : NO_ID;
  return stay != NO_ID && machine->profile->schedule.stays.items[stay].utid == utid;
}

static bool is_repeat(StateMachine *machine, const SwitchRecord *record, uint32_t utid, uint32_t next) {
  if (record->has_next && next != utid && is_on_cpu(machine, next, record->cpu)) return true;
  if (utid == IDLE_TASK) return record->kind == SWITCH_IN && is_on_cpu(machine, utid, record->cpu);
  if (utid >= machine->threads.count) return false;
  ThreadTrack *track = &machine->threads.items[utid];
  bool *awaited = record->kind == SWITCH_IN ? &track->awaits_in : &track->awaits_out, was_awaited = *awaited;
  track->awaits_in = track->awaits_out = false;
  return was_awaited;
}

static int apply_record(Builder *builder, const SwitchRecord *record) {
  StateMachine *machine = &builder->machine;
  if (record->kind == SWITCH_LOST) return machine_lose(machine, record->cpu);
  Moment at = {record->time, record->cpu, NO_ID};
  uint32_t utid = NO_ID, next = NO_ID;
  if (record->tid != EXITED_TID) TRY(thread_of_tid(builder, record->tid, at.ts, &utid));
  if (record->has_next && record->next_tid != EXITED_TID) TRY(thread_of_tid(builder, record->next_tid, at.ts, &next));
  if (is_repeat(machine, record, utid, next)) return SQLITE_OK;
  if (record->kind == SWITCH_IN) return utid == NO_ID ? SQLITE_OK : machine_switch_in(machine, at, utid, NO_VALUE);
  uint16_t name = record->kind == SWITCH_PREEMPTED ? NAME_PREEMPTED
                  : utid == IDLE_TASK              ? NAME_RUNNABLE
                  : utid == NO_ID                  ? NAME_DEAD
                                                   : NAME_SLEEPING;
  return next == NO_ID ? machine_switch_out(machine, at, utid, name)
                       : apply_switch(builder, at, utid, name, next, NO_VALUE);
}

static int merge(Builder *builder, Keyed *order, Job *job) {
  const Profile *profile = builder->profile;
  uint32_t count = profile->switches.count, sample = 0;
  for (uint32_t i = 0; i < count; i++) order[i] = (Keyed){sort_key_of(profile->switches.items[i].time), i};
  TRY(keyed_sort(order, count));
  for (uint32_t i = 0; i <= count; i++) {
    const SwitchRecord *record = i < count ? &profile->switches.items[order[i].id] : NULL;
    /* A loss is written just before the next record that fits, and with its time. */
    int64_t until = !record ? INT64_MAX : record->time - (record->kind == SWITCH_LOST);
    for (; sample < profile->samples.count && profile->samples.ts[sample] <= until; sample++) {
      TRY(job_poll_at(job, sample));
      TRY(apply_sample(builder, sample));
    }
    TRY(job_poll_at(job, i));
    if (record) TRY(apply_record(builder, record));
  }
  return SQLITE_OK;
}

static void widen(Schedule *schedule, int64_t ts) {
  if (ts == NO_VALUE) return;
  schedule->start = MIN(schedule->start, ts);
  schedule->end = MAX(schedule->end, ts);
}

static void find_bounds(Profile *profile) {
  const Samples *samples = &profile->samples;
  Schedule *schedule = &profile->schedule;
  uint32_t first = 0;
  while (first < samples->count && samples->ts[first] == NO_VALUE) first++;
  schedule->start = INT64_MAX;
  if (first < samples->count) {
    widen(schedule, samples->ts[first]);
    widen(schedule, samples->ts[samples->count - 1]);
  }
  for (uint32_t i = 0; i < profile->switches.count; i++) {
    if (profile->switches.items[i].kind != SWITCH_LOST) widen(schedule, profile->switches.items[i].time);
  }
  if (schedule->start > schedule->end) schedule->start = 0;
}

static int build(Builder *builder, Keyed *order, Job *job) {
  static const StateName usual[] = {[NAME_RUNNING] = {"Running", STATE_RUNNING},
                                    [NAME_RUNNABLE] = {"R", STATE_RUNNABLE},
                                    [NAME_PREEMPTED] = {"R+", STATE_RUNNABLE},
                                    [NAME_SLEEPING] = {"S", STATE_BLOCKED},
                                    [NAME_DEAD] = {"X", STATE_DEAD}};
  Profile *profile = builder->profile;
  bool has_switches = false;
  for (uint32_t i = 0; i < profile->switches.count; i++) has_switches |= profile->switches.items[i].kind != SWITCH_LOST;
  for (uint32_t i = 0; i < profile->events.count; i++) {
    const TraceFormat *format = event_format(profile, &profile->events.items[i]);
    if (format) decoder_init(builder, format, &builder->decoders[i]);
    has_switches |= builder->decoders[i].role == SCHED_SWITCH;
  }
  find_bounds(profile);
  profile->schedule.has_wakeups &= has_switches;
  if (!has_switches) return SQLITE_OK;
  for (size_t i = 0; i < COUNT_OF(usual); i++) TRY(array_push(&profile->schedule.names, usual[i]));
  uint32_t first_untraced = profile->threads.count;
  while (first_untraced && profile->threads.items[first_untraced - 1].upid == NO_ID) first_untraced--;
  bool is_per_task = profile->placements.count && profile->placements.items[0].tid >= 0;
  /* Enough unless SWITCH records add more; pages that stay untouched cost nothing, and growing would. */
  TRY(array_reserve(&profile->schedule.states, MIN(2 * profile->samples.count, MOST_RESERVED)));
  TRY(array_reserve(&profile->schedule.stays, MIN(profile->samples.count, MOST_RESERVED)));
  TRY(learn_local_tids(builder));
  TRY(merge(builder, order, job));
  return machine_finish(&builder->machine, is_per_task ? first_untraced : NO_ID);
}

int schedule_build(Profile *profile, Job *job) {
  Builder builder = {profile, {profile}, items_new_filled(profile->events.count, sizeof(Decoder), 0)};
  Keyed *order = items_new(profile->switches.count, sizeof *order);
  int rc = builder.decoders && order ? build(&builder, order, job) : SQLITE_NOMEM;
  sqlite3_free(order);
  sqlite3_free(builder.decoders);
  machine_free(&builder.machine);
  map_free(&builder.name_by_state);
  map_free(&builder.local_tids);
  map_free(&builder.outsiders);
  return rc;
}

void schedule_clear(Profile *profile) {
  array_free(&profile->schedule.names);
  array_free(&profile->schedule.states);
  array_free(&profile->schedule.stays);
  profile->schedule = (Schedule){0};
}
