#include "vtab/analysis/report.h"

/* One function on the stack at hand, with the samples at or below it so far. */
typedef struct {
  Tally total;
  uint32_t function, depth; /* the depth is its callsite's */
  uint32_t row;             /* NO_ID for the outermost in a report by call */
} Level;

/* Goes from stack to stack, leaving and entering only the levels in which they differ. */
typedef struct {
  const Model *model;
  const Stacks *stacks;
  const StackTallies *tallies;
  ReportKind kind;
  ReportRows *rows;
  Map by_key;
  uint32_t event;
  IdArray path; /* callsites, by depth */
  ARRAY(Level) levels;
} Folder;

static void leave_from(Folder *folder, uint32_t depth) {
  while (folder->levels.count && array_last(&folder->levels)->depth >= depth) {
    const Level *level = &folder->levels.items[--folder->levels.count];
    if (folder->levels.count) tally_add(&array_last(&folder->levels)->total, level->total);
    ReportRow *row = level->row == NO_ID ? NULL : &folder->rows->items[level->row];
    if (row && !--row->open) tally_add(&row->total, level->total);
  }
  folder->path.count = depth;
}

/* A call shows only names and modules, so namesakes are one. */
static int open_row(Folder *folder, Level *level) {
  const Function *functions = folder->stacks->functions.items;
  uint32_t function = level->function, caller = NO_ID;
  if (folder->kind == BY_CALL) {
    if (level == folder->levels.items) return SQLITE_OK;
    function = folder->stacks->labels[function].namesake;
    caller = folder->stacks->labels[level[-1].function].namesake;
  }
  TRY(map_intern(&folder->by_key, ((Key){(uint64_t)caller << 32 | function, folder->event}), folder->rows, &level->row,
                 (ReportRow){.function = &functions[function],
                             .caller = caller == NO_ID ? NULL : &functions[caller],
                             .event_period = folder->tallies->events[folder->event].period,
                             .event = folder->event}));
  folder->rows->items[level->row].open++;
  return SQLITE_OK;
}

/* Appends the levels from `callsite` out to below `shared`, innermost first. */
static int add_levels(Folder *folder, uint32_t callsite, uint32_t shared) {
  const Model *model = folder->model;
  if (callsite == NO_ID) return array_push(&folder->levels, (Level){.function = NO_FUNCTION, .row = NO_ID});
  TRY(array_reserve(&folder->path, model->callsites.items[callsite].depth + 1));
  folder->path.count = model->callsites.items[callsite].depth + 1;
  for (uint32_t id = callsite; id != shared; id = model->callsites.items[id].parent) {
    const Callsite *at = &model->callsites.items[id];
    folder->path.items[at->depth] = id;
    StackWalk walk = stack_walk_at(folder->stacks, at->frame);
    do {
      TRY(array_push(&folder->levels, (Level){.function = walk.function, at->depth, NO_ID}));
    } while (stack_walk_next(&walk));
  }
  return SQLITE_OK;
}

static int add_stack(Folder *folder, const StackTally *stack) {
  const Callsite *callsites = folder->model->callsites.items;
  if (stack->event != folder->event) leave_from(folder, 0);
  folder->event = stack->event;
  uint32_t shared = stack->callsite;
  while (shared != NO_ID &&
         (callsites[shared].depth >= folder->path.count || folder->path.items[callsites[shared].depth] != shared))
    shared = callsites[shared].parent;
  leave_from(folder, shared == NO_ID ? 0 : callsites[shared].depth + 1);
  uint32_t first = folder->levels.count;
  TRY(add_levels(folder, stack->callsite, shared));
  Level *levels = folder->levels.items, *leaf = array_last(&folder->levels);
  for (Level *outer = levels + first, *inner = leaf; outer < inner; outer++, inner--) {
    Level moved = *outer;
    *outer = *inner;
    *inner = moved;
  }
  for (Level *level = levels + first; level <= leaf; level++) TRY(open_row(folder, level));
  tally_add(&leaf->total, stack->tally);
  if (folder->kind == BY_FUNCTION) tally_add(&folder->rows->items[leaf->row].self, stack->tally);
  return SQLITE_OK;
}

/* For each callsite, its place in a walk that visits children before their parent. NULL when out of memory. */
static uint32_t *rank_callsites(const Model *model) {
  const Callsite *callsites = model->callsites.items;
  uint32_t *places = items_new_filled(model->callsites.count, sizeof *places, 0), next_root = 0;
  for (uint32_t id = places ? model->callsites.count : 0; id-- > 0;) {
    if (callsites[id].parent != NO_ID) places[callsites[id].parent] += places[id] + 1;
  }
  /* A count of descendants becomes the next free place among them, which ends as the callsite's own. */
  for (uint32_t id = 0; places && id < model->callsites.count; id++) {
    uint32_t *next = callsites[id].parent == NO_ID ? &next_root : &places[callsites[id].parent], size = places[id] + 1;
    places[id] = *next;
    *next += size;
  }
  return places;
}

/* Any order gives the same sums. In the tree's, each callsite is entered once. */
static int order_stacks(const Model *model, const StackTallies *tallies, Keyed *order) {
  uint32_t *ranks = NULL;
  if (is_much_of_the_tree(model, tallies->stacks.count) && !(ranks = rank_callsites(model))) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < tallies->stacks.count; i++) {
    const StackTally *stack = &tallies->stacks.items[i];
    order[i] = (Keyed){
        (uint64_t)stack->event << 32 | (ranks && stack->callsite != NO_ID ? ranks[stack->callsite] : stack->callsite),
        i};
  }
  sqlite3_free(ranks);
  return keyed_sort(order, tallies->stacks.count);
}

static int add_stacks(Folder *folder, Keyed *order, Job *job) {
  enum { AHEAD = 8 };
  const StackTally *stacks = folder->tallies->stacks.items;
  uint32_t count = folder->tallies->stacks.count;
  TRY(order_stacks(folder->model, folder->tallies, order));
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(job, i));
    if (i + 2 * AHEAD < count) __builtin_prefetch(&stacks[order[i + 2 * AHEAD].id].callsite);
    if (i + AHEAD < count && stacks[order[i + AHEAD].id].callsite != NO_ID)
      __builtin_prefetch(&folder->model->callsites.items[stacks[order[i + AHEAD].id].callsite]);
    TRY(add_stack(folder, &stacks[order[i].id]));
  }
  leave_from(folder, 0);
  return SQLITE_OK;
}

static int compare_functions(const Function *a, const Function *b) {
  if (a == b) return 0;
  int order = strcmp(function_name(a), function_name(b));
  return order ? order : COMPARE(a, b);
}

static int compare_rows(const void *left, const void *right) {
  const ReportRow *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(b->self.period, a->self.period);
  if (!order) order = COMPARE(b->total.period, a->total.period);
  if (!order) order = compare_functions(a->caller, b->caller);
  return order ? order : compare_functions(a->function, b->function);
}

int report_build(const Stacks *stacks, const StackTallies *tallies, ReportKind kind, ReportRows *rows, Job *job) {
  Folder folder = {stacks->model, stacks, tallies, kind, rows};
  Keyed *order = items_new(tallies->stacks.count, sizeof *order);
  int rc = order ? add_stacks(&folder, order, job) : SQLITE_NOMEM;
  sqlite3_free(order);
  array_free(&folder.path);
  array_free(&folder.levels);
  map_free(&folder.by_key);
  if (!rc) array_sort(rows, compare_rows);
  return rc;
}
