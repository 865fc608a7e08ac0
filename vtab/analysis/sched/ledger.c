#include "vtab/analysis/sched/ledger.h"

void ledger_leave_open(Ledger *ledger, uint32_t state, uint32_t stay, int64_t end) {
  if (!ledger->rows) return;
  if (state != NO_ID) chunked_at(&ledger->rows->states, state)->period.end = end;
  if (stay != NO_ID) chunked_at(&ledger->rows->stays, stay)->period.end = end;
}

int ledger_close(Ledger *ledger) {
  if (!ledger->has_withdrawn_states) return SQLITE_OK;
  Schedule *schedule = ledger->rows;
  uint32_t *new_ids = items_new(schedule->states.count, sizeof *new_ids), kept = 0;
  if (!new_ids) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < schedule->states.count; i++) {
    ThreadState state = *chunked_at(&schedule->states, i);
    new_ids[i] = kept;
    if (state.waker_state != NO_ID) state.waker_state = new_ids[state.waker_state];
    *chunked_at(&schedule->states, kept) = state;
    kept += state.utid != NO_ID;
  }
  schedule->states.count = kept;
  sqlite3_free(new_ids);
  return SQLITE_OK;
}
