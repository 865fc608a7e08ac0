#include "vtab/analysis/sched/totals.h"

int state_totals_find(StateTotals *totals, uint32_t utid, uint16_t name, uint32_t *id) {
  return map_intern(&totals->by_thread_and_name, ((Key){utid, name}), &totals->list, id,
                    (StateTotal){utid, name, .max_dur = INT64_MIN});
}

void state_totals_free(StateTotals *totals) {
  array_free(&totals->list);
  map_free(&totals->by_thread_and_name);
}
