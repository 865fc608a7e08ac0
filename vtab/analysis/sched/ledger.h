/* The ledger receives the tracker's results: states, which say what a thread was doing, and stays, which are its turns
 * on a CPU. It either keeps them as the rows of a schedule, or only adds them to totals. */
#pragma once

#include "vtab/analysis/sched/totals.h"
#include "vtab/model/schedule.h"

/* Start with either `rows` or `totals` set. In both cases, states and stays get the ids that their rows would have. */
typedef struct {
  Schedule *rows;
  StateTotals *totals;
  uint32_t states, stays; /* how many have begun */
  bool has_withdrawn_states;
} Ledger;

/* What the tracker remembers of a state that has no end yet. */
typedef struct {
  int64_t start;
  uint32_t id; /* NO_ID for none */
  uint16_t name;
} OpenState;

/* NULL if there is no such state, or no rows are kept. */
static inline ThreadState *ledger_state(const Ledger *ledger, uint32_t id) {
  return ledger->rows && id != NO_ID ? chunked_at(&ledger->rows->states, id) : NULL;
}

static inline Stay *ledger_stay(const Ledger *ledger, uint32_t id) {
  return ledger->rows && id != NO_ID ? chunked_at(&ledger->rows->stays, id) : NULL;
}

/* The caller fills the row, if ledger_state gives one. */
static inline int ledger_begin_state(Ledger *ledger, uint32_t *id) {
  if (ledger->rows) TRY(chunked_resize(&ledger->rows->states, ledger->states + 1));
  *id = ledger->states++;
  return SQLITE_OK;
}

static inline int ledger_end_state(Ledger *ledger, uint32_t utid, OpenState state, int64_t ts) {
  if (!ledger->rows) return state_totals_add(ledger->totals, utid, state.name, state.start, ts);
  chunked_at(&ledger->rows->states, state.id)->period = (Period){state.start, ts, true};
  return SQLITE_OK;
}

/* Cancels a state that is still open, because it turned out never to have happened. */
static inline void ledger_withdraw_state(Ledger *ledger, uint32_t id) {
  if (!ledger->rows) return;
  chunked_at(&ledger->rows->states, id)->utid = NO_ID;
  ledger->has_withdrawn_states = true;
}

/* The caller fills the row, if ledger_stay gives one. */
static inline int ledger_begin_stay(Ledger *ledger, uint32_t *id) {
  if (ledger->rows) TRY(chunked_resize(&ledger->rows->stays, ledger->stays + 1));
  *id = ledger->stays++;
  return SQLITE_OK;
}

static inline void ledger_end_stay(Ledger *ledger, uint32_t id, int64_t ts, uint16_t state) {
  Stay *stay = ledger_stay(ledger, id);
  if (!stay) return;
  stay->period = (Period){stay->period.start, ts, true};
  stay->end_state = state;
}

/* Marks a state and a stay as still open when the recording ended. Either may be NO_ID. */
void ledger_leave_open(Ledger *ledger, uint32_t state, uint32_t stay, int64_t end);

/* Removes the rows of withdrawn states, which changes the ids of the others. */
int ledger_close(Ledger *ledger);
