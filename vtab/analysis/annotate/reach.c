#include "vtab/analysis/annotate/reach.h"

enum { NO_PASSAGE = NO_ID - 1 };

typedef struct {
  Reach *reach;
  const Stacks *stacks;
  const bool *is_chosen;
  uint32_t *passage_of;    /* for each callsite, its innermost; NULL where the stacks are too few to pay for that */
  Map passage_by_callsite; /* in place of it */
  Map spot_by_frame;
  IdArray path; /* callsites that are yet to be entered, innermost first */
} Finder;

/* NO_ID until the callsite has been entered. */
static uint32_t known_passage(const Finder *finder, uint32_t callsite) {
  if (callsite == NO_ID) return NO_PASSAGE;
  return finder->passage_of ? finder->passage_of[callsite] : map_get(&finder->passage_by_callsite, (Key){callsite});
}

/* Its function is NO_ID if none is chosen there. */
static Spot spot_at(const Finder *finder, uint32_t frame) {
  Spot spot = {frame, NO_ID};
  StackWalk step = stack_walk_at(finder->stacks, frame);
  do {
    if (finder->is_chosen[step.function] && stack_walk_function(&step)->name)
      spot = (Spot){frame, step.function, stack_walk_is_inlined(&step) ? step.line : NO_ID};
  } while (stack_walk_next(&step));
  return spot;
}

/* Turns *passage from that of the callsite's parent into its own. */
static int enter_callsite(Finder *finder, uint32_t callsite, uint32_t *passage) {
  Reach *reach = finder->reach;
  Spot spot = spot_at(finder, finder->stacks->model->callsites.items[callsite].frame);
  if (spot.function != NO_ID) {
    uint32_t id;
    TRY(map_intern(&finder->spot_by_frame, (Key){spot.frame}, &reach->spots, &id, spot));
    TRY(array_push(&reach->passages, (Passage){*passage, id}));
    *passage = reach->passages.count - 1;
  }
  if (!finder->passage_of) return map_put(&finder->passage_by_callsite, (Key){callsite}, *passage);
  finder->passage_of[callsite] = *passage;
  return SQLITE_OK;
}

static int follow_stack(Finder *finder, uint32_t tally) {
  Reach *reach = finder->reach;
  const Callsite *callsites = finder->stacks->model->callsites.items;
  uint32_t leaf = reach->tallies.stacks.items[tally].callsite, passage;
  for (uint32_t at = leaf; (passage = known_passage(finder, at)) == NO_ID; at = callsites[at].parent)
    TRY(array_push(&finder->path, at));
  while (finder->path.count) TRY(enter_callsite(finder, finder->path.items[--finder->path.count], &passage));
  if (passage == NO_PASSAGE) return SQLITE_OK;
  return array_push(&reach->arrivals,
                    (Arrival){tally, passage, passage != known_passage(finder, callsites[leaf].parent)});
}

static int follow_stacks(Finder *finder, Job *job) {
  const Model *model = finder->stacks->model;
  uint32_t count = finder->reach->tallies.stacks.count;
  if (is_much_of_the_tree(model, count) &&
      !(finder->passage_of = items_new_filled(model->callsites.count, sizeof(uint32_t), FILL_NO_ID)))
    return SQLITE_NOMEM;
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(job, i));
    TRY(follow_stack(finder, i));
  }
  return SQLITE_OK;
}

int reach_find(Reach *reach, const Shown *shown, const Stacks *stacks, const bool *is_chosen,
               const Selection *selection, Job *job) {
  TRY(stacks_tally(shown, selection, BY_EVENT, &reach->tallies, job));
  Finder finder = {reach, stacks, is_chosen};
  int rc = follow_stacks(&finder, job);
  sqlite3_free(finder.passage_of);
  map_free(&finder.passage_by_callsite);
  map_free(&finder.spot_by_frame);
  array_free(&finder.path);
  return rc;
}

void reach_free(Reach *reach) {
  stack_tallies_free(&reach->tallies);
  array_free(&reach->spots);
  array_free(&reach->passages);
  array_free(&reach->arrivals);
}

/* Leads outwards through a stack's passages, but only through the outermost of each place. Recursion is thus skipped.
 */
typedef struct {
  const Reach *reach;
  uint32_t *first; /* for each passage: itself, or the nearest caller, that is the outermost of its place */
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
    const StackTally *stack = &reach->tallies.stacks.items[arrival->tally];
    for (uint32_t at = shortcuts.first[arrival->passage]; at != NO_PASSAGE; at = next_outwards(shortcuts, at)) {
      TRY(job_poll_at(job, step++));
      TRY(find_cost(costs, stack->event, place_of(reach, at), &id));
      tally_add(&costs->list.items[id].total, stack->tally);
    }
    if (!arrival->ends_there) continue;
    TRY(find_cost(costs, stack->event, place_of(reach, arrival->passage), &id));
    tally_add(&costs->list.items[id].self, stack->tally);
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
