#include "vtab/analysis/whole_report.h"

/* Each event takes a pass over all samples, so this only pays for a few events. AHEAD is the distance of prefetches. */
enum { MOST_EVENTS = 4, AHEAD = 24 };

typedef struct {
  uint64_t period;
  uint32_t samples;
  uint32_t span; /* see list_in_tree_order */
} Sum;

typedef struct {
  uint32_t callsite, function;
} Stop;

typedef struct {
  Sum self, total; /* `total.span` is the end of the last subtree that was counted for the function */
} FunctionSums;

typedef struct {
  const Model *model;
  const uint32_t *function_of_frame;
  Job *job;
  Sum *sums; /* for each callsite */
  FunctionSums *functions;
  Stop *stops; /* the callsites that have samples at or below them, each before its descendants */
  uint32_t stop_count;
} Tree;

bool whole_report_is_possible(const Shown *shown) {
  const Model *model = shown->model;
  if (shown->counters || model->has_inlines || model->callsites.count > MAX_ALLOCATION / sizeof(Sum)) return false;
  uint32_t sampled_events = 0;
  for (uint32_t event = 0; event < model->events.count; event++) {
    if (shown->totals[event].period >= 0x1p63L) return false;
    sampled_events += shown->totals[event].samples > 0;
  }
  return sampled_events <= MOST_EVENTS;
}

static inline void sum_add(Sum *sum, const Sum *more) {
  sum->period += more->period;
  sum->samples += more->samples;
}

static inline uint32_t function_of(const Tree *tree, uint32_t callsite) {
  return tree->function_of_frame[tree->model->callsites.items[callsite].frame];
}

static int add_samples(Tree *tree, uint32_t event, Sum *stackless) {
  const Model *model = tree->model;
  Sum *sums = tree->sums;
  for (uint32_t sample = 0, count = model->samples.count; sample < count; sample++) {
    TRY(job_poll_at(tree->job, sample));
    uint32_t later = sample_callsite(model, MIN(sample + AHEAD, count - 1)), callsite = sample_callsite(model, sample);
    if (later != NO_ID) __builtin_prefetch(&sums[later]);
    if (sample_event(model, sample) == event)
      sum_add(callsite == NO_ID ? stackless : &sums[callsite], &(Sum){sample_period(model, sample), 1});
  }
  return SQLITE_OK;
}

static void add_selves(Tree *tree) {
  for (uint32_t id = 0; id < tree->model->callsites.count; id++)
    sum_add(&tree->functions[function_of(tree, id)].self, &tree->sums[id]);
}

/* Turns each callsite's sum into the sum of its subtree, and sets its `span` to the number of stops in that subtree. */
static void add_children(Tree *tree) {
  const Callsite *callsites = tree->model->callsites.items;
  for (uint32_t id = tree->model->callsites.count; id-- > 0;) {
    Sum *sum = &tree->sums[id];
    if (id >= AHEAD && callsites[id - AHEAD].parent != NO_ID)
      __builtin_prefetch(&tree->sums[callsites[id - AHEAD].parent]);
    sum->span += sum->samples > 0;
    if (callsites[id].parent == NO_ID) continue;
    sum_add(&tree->sums[callsites[id].parent], sum);
    tree->sums[callsites[id].parent].span += sum->span;
  }
}

/* Lists the stops depth first. Meanwhile a callsite's `span` is the next free place in its subtree's range, so
 * afterwards it is the end of that range. */
static int list_in_tree_order(Tree *tree) {
  const Callsite *callsites = tree->model->callsites.items;
  tree->stop_count = 0;
  for (uint32_t id = 0, count = tree->model->callsites.count; id < count; id++) {
    TRY(job_poll_at(tree->job, id));
    if (id + AHEAD < count && callsites[id + AHEAD].parent != NO_ID)
      __builtin_prefetch(&tree->sums[callsites[id + AHEAD].parent]);
    Sum *sum = &tree->sums[id];
    if (!sum->samples) continue;
    uint32_t *next = callsites[id].parent == NO_ID ? &tree->stop_count : &tree->sums[callsites[id].parent].span;
    uint32_t place = *next;
    *next += sum->span;
    sum->span = place + 1;
    tree->stops[place] = (Stop){id, function_of(tree, id)};
  }
  return SQLITE_OK;
}

/* Adds each subtree to the total of its root's function, unless it lies within a subtree that was already added there.
 * Recursion therefore counts once. */
static void add_totals(Tree *tree) {
  for (uint32_t place = 0; place < tree->stop_count; place++) {
    if (place + AHEAD < tree->stop_count) __builtin_prefetch(&tree->sums[tree->stops[place + AHEAD].callsite]);
    const Sum *subtree = &tree->sums[tree->stops[place].callsite];
    Sum *total = &tree->functions[tree->stops[place].function].total;
    if (place < total->span) continue;
    sum_add(total, subtree);
    total->span = subtree->span;
  }
}

static int add_event(Tree *tree, const Functions *functions, uint32_t event, Weight event_period, ReportRows *rows) {
  memset(tree->sums, 0, tree->model->callsites.count * sizeof(Sum));
  memset(tree->functions, 0, functions->count * sizeof(FunctionSums));
  FunctionSums *unknown = &tree->functions[NO_FUNCTION];
  TRY(add_samples(tree, event, &unknown->self));
  unknown->total = unknown->self;
  add_selves(tree);
  add_children(tree);
  TRY(list_in_tree_order(tree));
  add_totals(tree);
  for (uint32_t id = 0; id < functions->count; id++) {
    const FunctionSums *sums = &tree->functions[id];
    if (!sums->total.samples) continue;
    TRY(array_push(rows, (ReportRow){{sums->self.period, sums->self.samples},
                                     {sums->total.period, sums->total.samples},
                                     &functions->items[id],
                                     .event_period = event_period,
                                     .event = event}));
  }
  return SQLITE_OK;
}

int whole_report_build(const Shown *shown, const Stacks *stacks, ReportRows *rows, Job *job) {
  const Model *model = shown->model;
  Tree tree = {model,
               stacks->symbols->function_of_frame,
               job,
               items_new(model->callsites.count, sizeof(Sum)),
               items_new(stacks->functions.count, sizeof(FunctionSums)),
               items_new(model->callsites.count, sizeof(Stop))};
  int rc = tree.sums && tree.functions && tree.stops ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t event = 0; !rc && event < model->events.count; event++) {
    if (shown->totals[event].samples)
      rc = add_event(&tree, &stacks->functions, event, shown->totals[event].period, rows);
  }
  sqlite3_free(tree.sums);
  sqlite3_free(tree.functions);
  sqlite3_free(tree.stops);
  return rc;
}
