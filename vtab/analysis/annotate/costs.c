#include "vtab/analysis/annotate/costs.h"

/* Leads outwards through a stack's passages, visiting only the outermost passage of each place. Recursion therefore
 * counts once, and costs no time. */
typedef struct {
  const Reach *reach;
  uint32_t *first; /* for each passage, the nearest one at or above it that is the outermost of its place */
} Shortcuts;

static uint32_t place_of(const Reach *reach, uint32_t passage) {
  return reach->spots.items[reach->passages.items[passage].spot].place;
}

static uint32_t next_outwards(Shortcuts shortcuts, uint32_t passage) {
  uint32_t parent = shortcuts.reach->passages.items[passage].parent;
  return parent == NO_PASSAGE ? NO_PASSAGE : shortcuts.first[parent];
}

static int find_shortcuts(Shortcuts shortcuts, Job *job) {
  const Reach *reach = shortcuts.reach;
  for (uint32_t id = 0; id < reach->passages.count; id++) {
    TRY(job_poll_at(job, id));
    uint32_t next = next_outwards(shortcuts, id), same = next;
    while (same != NO_PASSAGE && place_of(reach, same) != place_of(reach, id)) same = next_outwards(shortcuts, same);
    shortcuts.first[id] = same == NO_PASSAGE ? id : next;
  }
  return SQLITE_OK;
}

static int find_cost(Costs *costs, uint32_t event, uint32_t place, uint32_t *id) {
  return map_intern(&costs->by_place, ((Key){place, event}), &costs->list, id, (Cost){.event = event, .place = place});
}

static int add_arrivals(Costs *costs, Shortcuts shortcuts, Job *job) {
  const Reach *reach = shortcuts.reach;
  uint64_t step = 0;
  for (uint32_t i = 0, id; i < reach->arrivals.count; i++) {
    const Arrival *arrival = &reach->arrivals.items[i];
    for (uint32_t at = shortcuts.first[arrival->passage]; at != NO_PASSAGE; at = next_outwards(shortcuts, at)) {
      TRY(job_poll_at(job, step++));
      TRY(find_cost(costs, arrival->event, place_of(reach, at), &id));
      tally_add(&costs->list.items[id].total, arrival->tally);
    }
    if (!arrival->ends_there) continue;
    TRY(find_cost(costs, arrival->event, place_of(reach, arrival->passage), &id));
    tally_add(&costs->list.items[id].self, arrival->tally);
  }
  return SQLITE_OK;
}

int costs_add_up(Costs *costs, const Reach *reach, Job *job) {
  Shortcuts shortcuts = {reach, items_new(reach->passages.count, sizeof(uint32_t))};
  int rc = shortcuts.first ? find_shortcuts(shortcuts, job) : SQLITE_NOMEM;
  if (!rc) rc = add_arrivals(costs, shortcuts, job);
  sqlite3_free(shortcuts.first);
  return rc;
}

void costs_free(Costs *costs) {
  array_free(&costs->list);
  map_free(&costs->by_place);
}
