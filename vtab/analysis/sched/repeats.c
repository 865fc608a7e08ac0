#include "vtab/analysis/sched/repeats.h"

#include "vtab/model/model.h"

/* The samples of one firing are microseconds apart, unless a hypervisor takes the CPU away between them. */
enum { LONGEST_FIRING_NS = 10 * 1000 * 1000 };

int repeats_find_first(Repeats *repeats, Sighting sighting, uint32_t *first) {
  Key source = {sighting.cpu, sighting.cpu == NO_CPU ? sighting.current : 0};
  uint64_t bit = UINT64_C(1) << sighting.event % 64;
  uint32_t id;
  TRY(map_intern(&repeats->firing_by_source, source, &repeats->firings, &id, (Firing){sighting, bit}));
  Firing *last = &repeats->firings.items[id];
  bool is_same = !(last->events & bit) && last->first.tracepoint == sighting.tracepoint &&
                 last->first.current == sighting.current && last->first.target == sighting.target &&
                 last->first.state == sighting.state && sighting.ts - last->first.ts <= LONGEST_FIRING_NS;
  *last = is_same ? (Firing){last->first, last->events | bit} : (Firing){sighting, bit};
  *first = last->first.sample;
  return SQLITE_OK;
}

void repeats_free(Repeats *repeats) {
  array_free(&repeats->firings);
  map_free(&repeats->firing_by_source);
}
