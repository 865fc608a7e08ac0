#include "vtab/analysis/tally.h"

/* Tallies are fetched for a batch at once, since waiting for each in turn would take most of the time. */
enum { BATCH = 64 };

/* A callsite's first tally. Those under its other events are in the map. */
typedef struct {
  uint32_t id, event;
} Shortcut;

typedef struct {
  StackTallies *out;
  Shortcut *shortcuts; /* NULL where the samples are too few to pay for them */
  Map by_stack;
} Tallier;

static inline int find_tally(Tallier *tallier, uint32_t event, uint32_t callsite, uint32_t *id) {
  Shortcut *shortcut = tallier->shortcuts && callsite != NO_ID ? &tallier->shortcuts[callsite] : NULL;
  if (shortcut && shortcut->id == NO_ID) {
    *shortcut = (Shortcut){tallier->out->stacks.count, event};
    TRY(array_push(&tallier->out->stacks, (StackTally){.event = event, .callsite = callsite}));
  }
  if (shortcut && shortcut->event == event) {
    *id = shortcut->id;
    return SQLITE_OK;
  }
  return map_intern(&tallier->by_stack, ((Key){callsite, event}), &tallier->out->stacks, id,
                    (StackTally){.event = event, .callsite = callsite});
}

static int tally_samples(Tallier *tallier, SampleWalk walk, Job *job) {
  StackTallies *out = tallier->out;
  for (uint32_t count = BATCH, step = 0; count == BATCH; step += BATCH) {
    uint32_t ids[BATCH], events[BATCH];
    Tally tallies[BATCH];
    TRY(job_poll_at(job, step + BATCH - 1));
    for (count = 0; count < BATCH && sample_walk_next(&walk); count++) {
      ids[count] = sample_callsite(walk.model, walk.sample);
      events[count] = walk.event;
      tallies[count] = tally_of(walk.period);
      if (tallier->shortcuts && ids[count] != NO_ID) __builtin_prefetch(&tallier->shortcuts[ids[count]]);
    }
    for (uint32_t i = 0; i < count; i++) {
      TRY(find_tally(tallier, events[i], ids[i], &ids[i]));
      __builtin_prefetch(&out->stacks.items[ids[i]]);
    }
    for (uint32_t i = 0; i < count; i++) tally_add(&out->stacks.items[ids[i]].tally, tallies[i]);
  }
  for (uint32_t i = 0; i < out->stacks.count; i++)
    tally_add(&out->events[out->stacks.items[i].event], out->stacks.items[i].tally);
  return SQLITE_OK;
}

int stacks_tally(const Shown *shown, const Selection *selection, Counting counting, StackTallies *out, Job *job) {
  const Model *model = shown->model;
  SampleWalk walk = sample_walk(shown, selection, counting);
  Tallier tallier = {out};
  uint32_t kinds = counting == BY_EVENT ? model->events.count : model->samplers.count;
  if (!(out->events = items_new_filled(kinds, sizeof *out->events, 0))) return SQLITE_NOMEM;
  if (is_much_of_the_tree(model, walk.end) &&
      !(tallier.shortcuts = items_new_filled(model->callsites.count, sizeof(Shortcut), FILL_NO_ID)))
    return SQLITE_NOMEM;
  int rc = tally_samples(&tallier, walk, job);
  sqlite3_free(tallier.shortcuts);
  map_free(&tallier.by_stack);
  return job_blame_full_array(job, rc, &out->stacks, "distinct stacks", "pass a selection of fewer samples");
}

void stack_tallies_free(StackTallies *tallies) {
  array_free(&tallies->stacks);
  sqlite3_free(tallies->events);
}
