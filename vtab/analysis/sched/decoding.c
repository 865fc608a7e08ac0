#include "vtab/analysis/sched/decoding.h"

#include "vtab/analysis/software_events.h"

enum { IN_INTERRUPT = 0x08 | 0x10 | 0x40 }; /* common_flags: hard irq, soft irq, NMI */

static void decoder_init(Decoding *decoding, const TraceFormat *format, Decoder *decoder) {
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
  if (is_switch) decoding->letters = state_letters_parse(format->print_format);
  decoding->samplers_in_role[decoder->role]++;
}

/* Learns which tid the payloads use for each sampled thread. With `is_met`, a flag for each thread, it reads only each
 * thread's first sample. */
static int learn_tids_from_samples(Decoding *decoding, bool *is_met, Job *job) {
  const Model *model = decoding->model;
  uint32_t last_utid = NO_ID;
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(job, sample));
    uint32_t utid = sample_context(model, sample)->utid;
    if (utid == NO_ID || (is_met ? is_met[utid] : utid == last_utid)) continue;
    const Decoder *decoder = decoder_of(decoding, sample);
    if (!decoder->role || model->threads.items[utid].tid <= 0) continue;
    int64_t tid = trace_field_number(decoder->current.tid, sample_payload(decoding->model, sample));
    if (tid <= 0) continue;
    last_utid = utid;
    if (is_met) is_met[utid] = true;
    TRY(payload_tids_learn(&decoding->tids, tid, utid));
  }
  return SQLITE_OK;
}

/* Each thread's first sample is enough to tell whether perf ran in a pid namespace. If it did, a tid may be reused
 * unseen, so all samples are read. */
static int learn_local_tids(Decoding *decoding, Job *job) {
  bool *is_met = items_new_filled(decoding->model->threads.count, sizeof *is_met, 0);
  int rc = is_met ? learn_tids_from_samples(decoding, is_met, job) : SQLITE_NOMEM;
  sqlite3_free(is_met);
  return !rc && decoding->tids.is_in_namespace ? learn_tids_from_samples(decoding, NULL, job) : rc;
}

static int name_of_state(Decoding *decoding, uint64_t state, uint16_t *name) {
  Schedule *schedule = decoding->schedule;
  uint32_t id = map_get(&decoding->name_by_state, (Key){state, 0});
  if (id == NO_ID && schedule->names.count < NO_STATE) {
    char letters[MAX_STATE_LETTERS + 1];
    state_letters_spell(&decoding->letters, state, letters);
    const char *text = NULL;
    if (*letters) TRY(strings_intern(decoding->model->strings, letters, sizeof letters, &text));
    TRY(map_intern(&decoding->name_by_state, ((Key){state, 0}), &schedule->names, &id, state_named(text)));
  }
  *name = id == NO_ID ? NO_STATE : (uint16_t)id;
  return SQLITE_OK;
}

int decode_anew(Decoding *decoding, uint32_t sample, RecentEvent *recent) {
  const Decoder *decoder = decoder_of(decoding, sample);
  Bytes payload = sample_payload(decoding->model, sample);
  int64_t ts = sample_ts(decoding->model, sample);
  FoundThread current, target;
  TRY(payload_thread(&decoding->tids, decoder->current, payload, ts, &current));
  TRY(payload_thread(&decoding->tids, decoder->target, payload, ts, &target));
  *recent = (RecentEvent){current.is_settled && target.is_settled ? payload.at : NULL,
                          decoder,
                          {current.utid, target.utid, NAME_RUNNABLE, INT16_MIN, -1}};
  SchedEvent *event = &recent->event;
  if (decoder->role != SCHED_SWITCH) {
    int64_t flags = trace_field_number(decoder->flags, payload);
    if (flags != NO_VALUE) event->in_interrupt = (flags & IN_INTERRUPT) ? 1 : 0;
    return SQLITE_OK;
  }
  int64_t priority = trace_field_number(decoder->priority, payload);
  if (priority > INT16_MIN && priority <= INT16_MAX) event->priority = (int16_t)priority;
  return name_of_state(decoding, (uint64_t)trace_field_number(decoder->state, payload), &event->state);
}

/* Whether a sample of the event proves that its thread is running and followed. A tracepoint may fire in a thread that
 * is not followed, and a BPF program writes samples for threads that sleep. */
static bool event_shows_running(const Event *event) {
  return !event->is_tracepoint && !event_is_software(event, SOFTWARE_CONTEXT_SWITCHES) &&
         !event_is_software(event, SOFTWARE_BPF_OUTPUT);
}

int decoding_init(Decoding *decoding, const Model *model, Scheduling *scheduling) {
  *decoding = (Decoding){model, &scheduling->built, items_new_filled(model->samplers.count, sizeof(Decoder), 0),
                         .tids = {&scheduling->threads, model->strings}};
  if (!decoding->decoders) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < model->samplers.count; i++) {
    const TraceFormat *format = model->samplers.items[i].format;
    if (format) decoder_init(decoding, format, &decoding->decoders[i]);
    const Event *event = &model->events.items[model->samplers.items[i].event];
    decoding->decoders[i].counts_switches = event_is_software(event, SOFTWARE_CONTEXT_SWITCHES);
    decoding->decoders[i].shows_running = event_shows_running(event);
  }
  return SQLITE_OK;
}

int decoding_start(Decoding *decoding, Job *job) {
  decoding->recent = items_new_filled(RECENT_EVENTS, sizeof *decoding->recent, 0);
  return decoding->recent ? learn_local_tids(decoding, job) : SQLITE_NOMEM;
}

void decoding_free(Decoding *decoding) {
  sqlite3_free(decoding->decoders);
  sqlite3_free(decoding->recent);
  map_free(&decoding->name_by_state);
  payload_tids_free(&decoding->tids);
}
