#include "vtab/analysis/sched/repeats.h"

#include "vtab/model/model.h"

/* The samples of one firing are microseconds apart, unless a hypervisor takes the CPU away between them. */
enum { LONGEST_FIRING_NS = 10 * 1000 * 1000 };

int repeats_find_first(Repeats *repeats, Report report, uint32_t *first) {
  Key source = {report.cpu, report.cpu == NO_CPU ? report.current : 0};
  uint64_t bit = UINT64_C(1) << report.event % 64;
  uint32_t id;
  TRY(map_intern(&repeats->firing_by_source, source, &repeats->firings, &id, (Firing){report, bit}));
  Firing *last = &repeats->firings.items[id];
  bool is_same = !(last->events & bit) && last->first.tracepoint == report.tracepoint &&
                 last->first.current == report.current && last->first.target == report.target &&
                 last->first.state == report.state && report.ts - last->first.ts <= LONGEST_FIRING_NS;
  *last = is_same ? (Firing){last->first, last->events | bit} : (Firing){report, bit};
  *first = last->first.sample;
  return SQLITE_OK;
}

void repeats_free(Repeats *repeats) {
  array_free(&repeats->firings);
  map_free(&repeats->firing_by_source);
}
