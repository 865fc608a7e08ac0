/* Reads what the samples of the scheduler's tracepoints say. */
#pragma once

#include "vtab/analysis/sched/payload_tids.h"
#include "vtab/analysis/sched/scheduling.h"
#include "vtab/analysis/sched/state_letters.h"

typedef enum { NOT_SCHEDULING, SCHED_SWITCH, SCHED_WAKING, SCHED_WAKEUP, SCHED_WAKEUP_NEW, ROLE_COUNT } Role;

/* How to read the samples of one sampler. */
typedef struct {
  Role role;
  bool counts_switches; /* the event context-switches, whose sample has the stack of a thread leaving a CPU */
  bool shows_running;   /* its sample is of a thread that is on a CPU, and stays there */
  const TraceField *flags, *state, *priority;
  TaskFields current, target;
} Decoder;

typedef struct {
  uint32_t current, target; /* the thread that fired it, and the one switched in or woken; or NO_ID */
  uint16_t state;           /* the state that a switch leaves `current` in; NO_STATE if there are too many names */
  int16_t priority;         /* of a switch's target; INT16_MIN if not known */
  int8_t in_interrupt;      /* -1 if not known */
} SchedEvent;

/* An entry in the cache of decoded events. Equal payloads mostly share their bytes, so the payload's address is the
 * key. */
typedef struct {
  const uint8_t *payload; /* NULL if the entry must not be reused */
  const Decoder *decoder;
  SchedEvent event;
} RecentEvent;

enum { RECENT_EVENTS = 4096 };

typedef struct {
  const Model *model;
  Schedule *schedule; /* gets the names of states */
  Decoder *decoders;
  uint32_t samplers_in_role[ROLE_COUNT];
  StateLetters letters;
  Map name_by_state;
  PayloadTids tids;
  RecentEvent *recent;
} Decoding;

/* The caller frees it whatever happens. */
int decoding_init(Decoding *decoding, const Model *model, Scheduling *scheduling);
void decoding_free(Decoding *decoding);

/* Call this once, before the first sample is decoded. */
int decoding_start(Decoding *decoding, Job *job);

static inline const Decoder *decoder_of(const Decoding *decoding, uint32_t sample) {
  return &decoding->decoders[*chunked_at(&decoding->model->samples.sampler, sample)];
}

/* The slow part of decode. */
int decode_anew(Decoding *decoding, uint32_t sample, RecentEvent *recent);

/* Ask in time order, and only for samples that have a role. *event lasts until the next call. */
static inline int decode(Decoding *decoding, const Decoder *decoder, uint32_t sample, const SchedEvent **event) {
  const uint8_t *payload = payloads_get(&decoding->model->samples.payloads, sample).at;
  RecentEvent *recent = &decoding->recent[(uintptr_t)payload / sizeof(uint64_t) % RECENT_EVENTS];
  *event = &recent->event;
  return payload && recent->payload == payload && recent->decoder == decoder ? SQLITE_OK
                                                                             : decode_anew(decoding, sample, recent);
}
