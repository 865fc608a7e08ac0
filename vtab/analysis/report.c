#include "vtab/analysis/report.h"

#include "vtab/analysis/frame_groups.h"
#include "vtab/analysis/report_order.h"
#include "vtab/analysis/whole_report.h"

/* One step of the current stack, with the samples counted so far at or below it. */
typedef struct {
  Tally total;
  uint32_t frame_group, depth; /* the depth is its callsite's */
  uint32_t row;                /* NO_ID for the outermost in a report by call */
} Level;

/* Builds a report by going from stack to stack. It leaves and enters only the levels in which two successive stacks
 * differ. */
typedef struct {
  const Model *model;
  const StackTallies *tallies;
  const SampleGroups *sample_groups; /* NULL if the samples are grouped only by event */
  FrameGroups frame_groups;
  ReportKind kind;
  ReportRows *rows;

  uint32_t sample_group, first_row; /* the current group and its first row; groups are taken one at a time */
  IdArray row_of_frame_group;       /* the latest row of each frame group, which may be an earlier sample group's */
  Map row_of_call;
  IdArray path; /* callsites, by depth */
  ARRAY(Level) levels;
} Reporter;

static void leave_from(Reporter *reporter, uint32_t depth) {
  Level *levels = reporter->levels.items;
  uint32_t count = reporter->levels.count;
  Tally below = {0}; /* stays in registers, since a Weight is slow to store */
  for (; count && levels[count - 1].depth >= depth; count--) {
    const Level *level = &levels[count - 1];
    if (level->total.samples) tally_add(&below, level->total);
    ReportRow *row = level->row == NO_ID ? NULL : &reporter->rows->items[level->row];
    if (row && !--row->open) tally_add(&row->total, below);
  }
  if (count && below.samples) tally_add(&levels[count - 1].total, below);
  reporter->levels.count = count;
}

static ReportRow new_row(const Reporter *reporter, uint32_t function, const SourceLine *source, uint32_t caller) {
  const Function *functions = reporter->frame_groups.stacks->functions.items;
  uint32_t event = event_of_group(reporter->sample_groups, reporter->sample_group);
  return (ReportRow){.function = keys_are_of_frames(reporter->frame_groups.keys) ? &functions[function] : NULL,
                     .caller = caller == NO_ID ? NULL : &functions[caller],
                     .source = source,
                     .event_period = reporter->tallies->events[event].period,
                     .event = event,
                     .sample_group = reporter->sample_group};
}

/* A call shows only names and modules, so functions that agree in both share a row. */
static int find_call(Reporter *reporter, Level *level) {
  const FrameGroup *groups = reporter->frame_groups.list.items;
  const FunctionLabel *labels = reporter->frame_groups.stacks->labels;
  uint32_t callee = labels[groups[level->frame_group].function].namesake;
  uint32_t caller = labels[groups[level[-1].frame_group].function].namesake;
  return map_intern(&reporter->row_of_call, ((Key){(uint64_t)caller << 32 | callee, reporter->sample_group}),
                    reporter->rows, &level->row, new_row(reporter, callee, NULL, caller));
}

static int add_row(Reporter *reporter, Level *level) {
  IdArray *known = &reporter->row_of_frame_group;
  while (known->count <= level->frame_group) TRY(array_push(known, NO_ID));
  const FrameGroup *group = &reporter->frame_groups.list.items[level->frame_group];
  level->row = known->items[level->frame_group] = reporter->rows->count;
  return array_push(reporter->rows, new_row(reporter, group->function, group->source, NO_ID));
}

static inline int open_row(Reporter *reporter, Level *level) {
  if (reporter->kind == BY_CALL) {
    if (level == reporter->levels.items) return SQLITE_OK;
    TRY(find_call(reporter, level));
  } else {
    const IdArray *known = &reporter->row_of_frame_group;
    level->row = level->frame_group < known->count ? known->items[level->frame_group] : NO_ID;
    if (level->row == NO_ID || level->row < reporter->first_row) TRY(add_row(reporter, level));
  }
  reporter->rows->items[level->row].open++;
  return SQLITE_OK;
}

/* The caller sets the new level's `frame_group`. */
static inline int add_level(Reporter *reporter, uint32_t depth) {
  TRY(array_reserve(&reporter->levels, reporter->levels.count + 1));
  Level *level = memset(&reporter->levels.items[reporter->levels.count++], 0, sizeof *level);
  level->depth = depth;
  level->row = NO_ID;
  return SQLITE_OK;
}

static int enter_callsite(Reporter *reporter, uint32_t depth) {
  uint32_t first = reporter->levels.count;
  StackWalk step =
      stack_walk_at(reporter->frame_groups.stacks, reporter->model->callsites.items[reporter->path.items[depth]].frame);
  for (bool has_step = true; has_step; has_step = stack_walk_is_inlined(&step) && stack_walk_next(&step)) {
    TRY(add_level(reporter, depth));
    TRY(frame_groups_find(&reporter->frame_groups, &step, &array_last(&reporter->levels)->frame_group));
  }
  /* The walk gave inlined functions innermost first, so reverse them. */
  Level *levels = reporter->levels.items, *last = array_last(&reporter->levels);
  for (Level *outer = levels + first, *inner = last; outer < inner; outer++, inner--) {
    uint32_t moved = outer->frame_group;
    outer->frame_group = inner->frame_group;
    inner->frame_group = moved;
  }
  for (Level *level = levels + first; level <= last; level++) TRY(open_row(reporter, level));
  return SQLITE_OK;
}

static int enter_stack(Reporter *reporter, uint32_t callsite) {
  const Callsite *callsites = reporter->model->callsites.items;
  IdArray *path = &reporter->path;
  uint32_t height = callsites[callsite].depth + 1, shared = height;
  TRY(array_reserve(path, height));
  for (; shared && (shared > path->count || path->items[shared - 1] != callsite); callsite = callsites[callsite].parent)
    path->items[--shared] = callsite;
  path->count = height;
  leave_from(reporter, shared);
  for (uint32_t depth = shared; depth < height; depth++) TRY(enter_callsite(reporter, depth));
  return SQLITE_OK;
}

/* Samples without a stack count as one unknown frame. */
static int enter_no_stack(Reporter *reporter) {
  leave_from(reporter, reporter->path.count = 0);
  TRY(add_level(reporter, 0));
  TRY(frame_groups_find_unknown(&reporter->frame_groups, &reporter->levels.items->frame_group));
  return open_row(reporter, reporter->levels.items);
}

static int add_stack(Reporter *reporter, const StackTally *stack) {
  if (stack->event != reporter->sample_group) {
    leave_from(reporter, reporter->path.count = 0);
    reporter->sample_group = stack->event;
    reporter->first_row = reporter->rows->count;
  }
  TRY(stack->callsite == NO_ID ? enter_no_stack(reporter) : enter_stack(reporter, stack->callsite));
  Level *leaf = array_last(&reporter->levels);
  tally_add(&leaf->total, stack->tally);
  if (reporter->kind == BY_FUNCTION) tally_add(&reporter->rows->items[leaf->row].self, stack->tally);
  return SQLITE_OK;
}

/* Lists the stacks in the order of a depth-first walk of the tree, children before their parent. */
static int list_in_tree_order(const Model *model, const StackTallies *tallies, Keyed *order) {
  const Callsite *callsites = model->callsites.items;
  const StackTally *stacks = tallies->stacks.items;
  uint32_t *places = items_new_filled(model->callsites.count, sizeof *places, 0), next_root = 0;
  if (!places) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < tallies->stacks.count; i++) {
    if (stacks[i].callsite != NO_ID) places[stacks[i].callsite]++;
  }
  for (uint32_t id = model->callsites.count; id-- > 0;) {
    if (callsites[id].parent != NO_ID) places[callsites[id].parent] += places[id];
  }
  /* `places` now counts the stacks at and below each callsite. Turn each count into the next free place in the
   * callsite's range. Once its children have taken their ranges, that is the callsite's own place. */
  for (uint32_t id = 0; id < model->callsites.count; id++) {
    uint32_t *next = callsites[id].parent == NO_ID ? &next_root : &places[callsites[id].parent], size = places[id];
    places[id] = *next;
    *next += size;
  }
  for (uint32_t i = 0; i < tallies->stacks.count; i++)
    order[stacks[i].callsite == NO_ID ? next_root++ : places[stacks[i].callsite]++] = (Keyed){stacks[i].event, i};
  sqlite3_free(places);
  return SQLITE_OK;
}

/* Within a group, any order gives the same sums. The order of the tree is quickest, since each callsite is then entered
 * only once. */
static int order_stacks(Reporter *reporter, Keyed *order) {
  const StackTallies *tallies = reporter->tallies;
  if (keys_are_of_frames(reporter->frame_groups.keys) && is_much_of_the_tree(reporter->model, tallies->stacks.count)) {
    TRY(frame_groups_remember(&reporter->frame_groups));
    TRY(list_in_tree_order(reporter->model, tallies, order));
  } else {
    for (uint32_t i = 0; i < tallies->stacks.count; i++)
      order[i] = (Keyed){(uint64_t)tallies->stacks.items[i].event << 32 | tallies->stacks.items[i].callsite, i};
  }
  return keyed_sort(order, tallies->stacks.count);
}

static int add_stacks(Reporter *reporter, Keyed *order, Job *job) {
  enum { AHEAD = 8 };
  const StackTally *stacks = reporter->tallies->stacks.items;
  uint32_t count = reporter->tallies->stacks.count;
  TRY(order_stacks(reporter, order));
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(job, i));
    if (i + 2 * AHEAD < count) {
      __builtin_prefetch(&stacks[order[i + 2 * AHEAD].id]);
      __builtin_prefetch(&stacks[order[i + 2 * AHEAD].id].callsite);
    }
    if (i + AHEAD < count && stacks[order[i + AHEAD].id].callsite != NO_ID)
      __builtin_prefetch(&reporter->model->callsites.items[stacks[order[i + AHEAD].id].callsite]);
    TRY(add_stack(reporter, &stacks[order[i].id]));
  }
  leave_from(reporter, 0);
  return SQLITE_OK;
}

static int make_rows(Reporter *reporter, Job *job) {
  Keyed *order = items_new(reporter->tallies->stacks.count, sizeof *order);
  int rc = order ? add_stacks(reporter, order, job) : SQLITE_NOMEM;
  sqlite3_free(order);
  frame_groups_free(&reporter->frame_groups);
  array_free(&reporter->row_of_frame_group);
  map_free(&reporter->row_of_call);
  array_free(&reporter->path);
  array_free(&reporter->levels);
  return rc ? rc : report_sort(reporter->rows, job);
}

int report_build(const Stacks *stacks, const StackTallies *tallies, ReportKind kind, ReportRows *rows, Job *job) {
  return make_rows(&(Reporter){stacks->model, tallies, NULL, {stacks, {1U << KEY_SYMBOL}}, kind, rows}, job);
}

int report_build_selected(const Shown *shown, const Stacks *stacks, const Selection *selection, ReportKind kind,
                          ReportRows *rows, Job *job) {
  if (!selection && kind == BY_FUNCTION && whole_report_is_possible(shown)) {
    TRY(whole_report_build(shown, stacks, rows, job));
    return report_sort(rows, job);
  }
  StackTallies tallies = {0};
  int rc = stacks_tally(shown, selection, BY_EVENT, &tallies, job);
  if (!rc) rc = report_build(stacks, &tallies, kind, rows, job);
  stack_tallies_free(&tallies);
  return rc;
}

int report_build_grouped(const Shown *shown, const Stacks *stacks, const Selection *selection, SampleGroups *groups,
                         ReportRows *rows, Job *job) {
  StackTallies tallies = {0};
  int rc = stacks_tally_groups(shown, selection, groups, &tallies, job);
  if (!rc) rc = make_rows(&(Reporter){shown->model, &tallies, groups, {stacks, groups->keys}, BY_FUNCTION, rows}, job);
  stack_tallies_free(&tallies);
  return job_blame_full_array(job, rc, rows, "groups", "use fewer keys or wider buckets");
}
