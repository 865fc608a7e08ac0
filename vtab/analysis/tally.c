#include "vtab/analysis/tally.h"

/* The tallies of a whole batch of samples are prefetched together, since cache misses would otherwise take most of the
 * time. */
enum { BATCH = 128 };

typedef struct {
  uint32_t count;
  uint32_t samples[BATCH], events[BATCH], callsites[BATCH];
  uint64_t periods[BATCH];
  Weight weights[BATCH]; /* used instead of `periods` unless is_plain; they are much slower to copy */
} Batch;

typedef struct {
  SampleWalk walk;
  StackTallies *out;
  SampleGroups *groups; /* or NULL */
  bool has_stacks;
  uint32_t *first_tally; /* each callsite's first tally; NULL if the samples are few */
  Map by_stack;          /* all other tallies */
} Tallier;

/* The commonest case: all samples, each under the event that took it. */
static bool is_plain(const SampleWalk *walk) {
  return !walk->selection && !walk->counters && walk->counting == BY_EVENT;
}

static void read_plainly(SampleWalk *walk, Batch *restrict batch) {
  const Model *model = walk->model;
  uint32_t first = walk->next, count = MIN(walk->end - first, BATCH);
  for (uint32_t i = 0; i < count; i++) {
    batch->samples[i] = first + i;
    batch->events[i] = sample_event(model, first + i);
    batch->periods[i] = sample_period(model, first + i);
  }
  walk->next += batch->count = count;
}

static void read_batch(SampleWalk *walk, Batch *restrict batch) {
  if (is_plain(walk)) {
    read_plainly(walk, batch);
    return;
  }
  for (batch->count = 0; batch->count < BATCH && sample_walk_next(walk); batch->count++) {
    batch->samples[batch->count] = walk->sample;
    batch->events[batch->count] = walk->event;
    batch->weights[batch->count] = walk->period;
  }
}

static void fetch_tallies(const Tallier *tallier, Batch *restrict batch) {
  const uint32_t *first_tally = tallier->first_tally;
  for (uint32_t i = 0; i < batch->count; i++) {
    batch->callsites[i] = tallier->has_stacks ? sample_callsite(tallier->walk.model, batch->samples[i]) : NO_ID;
    if (first_tally && batch->callsites[i] != NO_ID) __builtin_prefetch(&first_tally[batch->callsites[i]]);
  }
  for (uint32_t i = 0; first_tally && i < batch->count; i++) {
    uint32_t id = batch->callsites[i] == NO_ID ? NO_ID : first_tally[batch->callsites[i]];
    if (id == NO_ID) continue;
    __builtin_prefetch(&tallier->out->stacks.items[id]);
    __builtin_prefetch(&tallier->out->stacks.items[id].callsite);
  }
  for (uint32_t i = 0; tallier->by_stack.count > BATCH && i < batch->count; i++)
    map_prefetch(&tallier->by_stack, (Key){batch->callsites[i], batch->events[i]});
}

static inline int find_tally(Tallier *tallier, uint32_t event, uint32_t callsite, uint32_t *id) {
  StackTallies *out = tallier->out;
  uint32_t *first = tallier->first_tally && callsite != NO_ID ? &tallier->first_tally[callsite] : NULL;
  if (first && *first == NO_ID) {
    *id = *first = out->stacks.count;
    return array_push(&out->stacks, (StackTally){.event = event, .callsite = callsite});
  }
  if (first && out->stacks.items[ *id = *first].event == event) return SQLITE_OK;
  return map_intern(&tallier->by_stack, ((Key){callsite, event}), &out->stacks, id,
                    (StackTally){.event = event, .callsite = callsite});
}

/* Does what tally_of does, but converts from an integer, which is quicker. */
static inline Tally tally_of_period(uint64_t period) { return (Tally){period, 1, (double)period * (double)period}; }

/* A row of folded stacks or pprof may be the sum of `count` samples, which are assumed to have equal periods. */
static double squares_of_sum(double square, const uint64_t *count) {
  return !count ? square : *count == UNKNOWN_SAMPLE_COUNT ? NAN : square / (double)*count;
}

static int tally_samples(Tallier *tallier, Job *job) {
  StackTallies *out = tallier->out;
  bool has_periods = is_plain(&tallier->walk);
  const Model *model = tallier->walk.model;
  bool has_sums = model->samples.fields[FIELD_SAMPLE_COUNT].count;
  Batch batch;
  uint64_t step = 0;
  do {
    TRY(job_poll_at(job, (step += BATCH) - 1));
    read_batch(&tallier->walk, &batch);
    if (tallier->groups) TRY(sample_groups_find(tallier->groups, batch.samples, batch.events, batch.count));
    fetch_tallies(tallier, &batch);
    for (uint32_t i = 0, id; i < batch.count; i++) {
      TRY(find_tally(tallier, batch.events[i], batch.callsites[i], &id));
      Tally row = has_periods ? tally_of_period(batch.periods[i]) : tally_of(batch.weights[i]);
      if (has_sums)
        row.squares = squares_of_sum(row.squares, sample_field(model, batch.samples[i], FIELD_SAMPLE_COUNT));
      tally_add(&out->stacks.items[id].tally, row);
    }
  } while (batch.count == BATCH);
  for (uint32_t i = 0; i < out->stacks.count; i++) {
    const StackTally *stack = &out->stacks.items[i];
    tally_add(&out->events[event_of_group(tallier->groups, stack->event)], stack->tally);
  }
  return SQLITE_OK;
}

static int tally(Tallier *tallier, Job *job) {
  const Model *model = tallier->walk.model;
  StackTallies *out = tallier->out;
  uint32_t kinds = tallier->walk.counting == BY_EVENT ? model->events.count : model->samplers.count;
  if (!(out->events = items_new_filled(kinds, sizeof *out->events, 0))) return SQLITE_NOMEM;
  if (tallier->has_stacks && is_much_of_the_tree(model, tallier->walk.end) &&
      !(tallier->first_tally = items_new_filled(model->callsites.count, sizeof(uint32_t), FILL_NO_ID)))
    return SQLITE_NOMEM;
  int rc = tally_samples(tallier, job);
  sqlite3_free(tallier->first_tally);
  map_free(&tallier->by_stack);
  return job_blame_full_array(job, rc, &out->stacks, "distinct stacks", "pass a selection of fewer samples");
}

int stacks_tally(const Shown *shown, const Selection *selection, Counting counting, StackTallies *out, Job *job) {
  return tally(&(Tallier){sample_walk(shown, selection, counting), out, NULL, true}, job);
}

int stacks_tally_groups(const Shown *shown, const Selection *selection, SampleGroups *groups, StackTallies *out,
                        Job *job) {
  int rc =
      tally(&(Tallier){sample_walk(shown, selection, BY_EVENT), out, groups, keys_are_of_frames(groups->keys)}, job);
  return job_blame_full_array(job, rc, &groups->list, "groups", "use fewer keys or wider buckets");
}

void stack_tallies_free(StackTallies *tallies) {
  array_free(&tallies->stacks);
  sqlite3_free(tallies->events);
}
