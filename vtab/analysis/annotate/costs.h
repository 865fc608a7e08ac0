/* Adds up the samples that reached the chosen functions, by event and by place: an instruction, a line or a function.
 */
#pragma once

#include "vtab/analysis/annotate/reach.h"

typedef struct {
  Tally self, total; /* `total` counts a stack once, however often it passes the place */
  uint32_t event, place;
} Cost;

/* Zero-initialise. */
typedef struct {
  ARRAY(Cost) list;
  Map by_place;
} Costs;

/* Adds up the samples by event and by the spots' places. */
int costs_add_up(Costs *costs, const Reach *reach, Job *job);
void costs_free(Costs *costs);

/* NULL if the event never met the place. */
static inline const Cost *costs_find(const Costs *costs, uint32_t event, uint32_t place) {
  uint32_t id = map_get(&costs->by_place, (Key){place, event});
  return id == NO_ID ? NULL : &costs->list.items[id];
}
