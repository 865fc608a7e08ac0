#include "vtab/analysis/annotate/reach.h"

typedef struct {
  Reach *reach;
  const Stacks *stacks;
  const bool *is_chosen;
  Map spot_by_frame, arrival_by_end;

  /* Each callsite's innermost passage. If the samples are few, the array is NULL, and the map holds only the callsites
   * that they pass through. */
  uint32_t *passage_of;
  Map passage_by_callsite;
  IdArray path; /* callsites that are yet to be entered, innermost first */
} Finder;

/* NO_ID until the callsite has been entered. */
static inline uint32_t known_passage(const Finder *finder, uint32_t callsite) {
  if (callsite == NO_ID) return NO_PASSAGE;
  return finder->passage_of ? finder->passage_of[callsite] : map_get(&finder->passage_by_callsite, (Key){callsite});
}

/* The spot's function is NO_ID if the frame has no chosen function. */
static Spot spot_at(const Finder *finder, uint32_t frame) {
  Spot spot = {frame, NO_ID};
  StackWalk step = stack_walk_at(finder->stacks, frame);
  do {
    if (finder->is_chosen[step.function] && stack_walk_function(&step)->name)
      spot = (Spot){frame, step.function, stack_walk_is_inlined(&step) ? step.line : NO_ID};
  } while (stack_walk_next(&step));
  return spot;
}

/* *passage is that of the callsite's parent on entry, and the callsite's own on return. */
static int enter_frame(Finder *finder, uint32_t frame, uint32_t *passage) {
  Reach *reach = finder->reach;
  Spot spot = spot_at(finder, frame);
  if (spot.function == NO_ID) return SQLITE_OK;
  uint32_t id;
  TRY(map_intern(&finder->spot_by_frame, (Key){frame}, &reach->spots, &id, spot));
  TRY(array_push(&reach->passages, (Passage){*passage, id}));
  *passage = reach->passages.count - 1;
  return SQLITE_OK;
}

/* Finds the innermost passage of a stack, and enters those of its callsites that have no known passage yet. */
static int enter_stack(Finder *finder, uint32_t leaf, uint32_t *passage) {
  const Callsite *callsites = finder->stacks->model->callsites.items;
  for (uint32_t at = leaf; (*passage = known_passage(finder, at)) == NO_ID; at = callsites[at].parent)
    TRY(array_push(&finder->path, at));
  while (finder->path.count) {
    uint32_t callsite = finder->path.items[--finder->path.count];
    TRY(enter_frame(finder, callsites[callsite].frame, passage));
    if (finder->passage_of) {
      finder->passage_of[callsite] = *passage;
    } else {
      TRY(map_put(&finder->passage_by_callsite, (Key){callsite}, *passage));
    }
  }
  return SQLITE_OK;
}

/* Most stacks have no spot. One pass over the callsites in memory order finds those much faster than walking each stack
 * would. */
static int rule_out_callsites(Finder *finder, bool *is_spot, Job *job) {
  const Model *model = finder->stacks->model;
  for (uint32_t frame = 0; frame < model->frames.count; frame++) {
    TRY(job_poll_at(job, frame));
    is_spot[frame] = spot_at(finder, frame).function != NO_ID;
  }
  for (uint32_t id = 0; id < model->callsites.count; id++) {
    TRY(job_poll_at(job, id));
    const Callsite *callsite = &model->callsites.items[id];
    finder->passage_of[id] = is_spot[callsite->frame] ? NO_ID : known_passage(finder, callsite->parent);
  }
  return SQLITE_OK;
}

static int add_sample(Finder *finder, const SampleWalk *walk, uint32_t leaf) {
  Reach *reach = finder->reach;
  uint32_t passage, id;
  TRY(enter_stack(finder, leaf, &passage));
  if (passage == NO_PASSAGE) return SQLITE_OK;
  bool ends_there = passage != known_passage(finder, walk->model->callsites.items[leaf].parent);
  TRY(map_intern(&finder->arrival_by_end, ((Key){(uint64_t)passage << 1 | ends_there, walk->event}), &reach->arrivals,
                 &id, (Arrival){.event = walk->event, passage, ends_there}));
  tally_add(&reach->arrivals.items[id].tally, tally_of(walk->period));
  return SQLITE_OK;
}

static int add_samples(Finder *finder, const Shown *shown, const Selection *selection, Job *job) {
  const Model *model = shown->model;
  Weight *periods = finder->reach->event_periods = items_new_filled(model->events.count, sizeof(Weight), 0);
  if (!periods) return SQLITE_NOMEM;
  SampleWalk walk = sample_walk(shown, selection, BY_EVENT);
  if (is_much_of_the_tree(model, walk.end)) {
    bool *is_spot = items_new(model->frames.count, sizeof *is_spot);
    finder->passage_of = items_new(model->callsites.count, sizeof(uint32_t));
    int rc = is_spot && finder->passage_of ? rule_out_callsites(finder, is_spot, job) : SQLITE_NOMEM;
    sqlite3_free(is_spot);
    TRY(rc);
  }
  for (uint32_t i = 0; !selection && i < model->events.count; i++) periods[i] = shown->totals[i].period;
  for (uint64_t step = 0; sample_walk_next(&walk); step++) {
    TRY(job_poll_at(job, step));
    if (selection) periods[walk.event] += walk.period;
    uint32_t leaf = sample_callsite(model, walk.sample);
    if (known_passage(finder, leaf) != NO_PASSAGE) TRY(add_sample(finder, &walk, leaf));
  }
  return SQLITE_OK;
}

int reach_find(Reach *reach, const Shown *shown, const Stacks *stacks, const bool *is_chosen,
               const Selection *selection, Job *job) {
  Finder finder = {reach, stacks, is_chosen};
  int rc = add_samples(&finder, shown, selection, job);
  sqlite3_free(finder.passage_of);
  map_free(&finder.passage_by_callsite);
  map_free(&finder.spot_by_frame);
  map_free(&finder.arrival_by_end);
  array_free(&finder.path);
  return rc;
}

void reach_free(Reach *reach) {
  sqlite3_free(reach->event_periods);
  array_free(&reach->spots);
  array_free(&reach->passages);
  array_free(&reach->arrivals);
}
