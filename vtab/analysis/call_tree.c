/* A sample takes one path through a tree, so no node counts it twice, however its stack recurses. */
#include "vtab/analysis/call_tree.h"

#include "vtab/analysis/path_tree.h"

/* Gathers stacks into a tree from the outermost function down. For CALLERS it keeps whole stacks, which are reversed
 * afterwards. It then also keeps functions of equal name apart, since the argument may match only one of them. */
typedef struct {
  const Stacks *stacks;
  TreeDirection direction;
  const bool *is_match;
  Job *job;
  PathTree paths;
  uint32_t top; /* the current event's top node, which also stands for the callsites above every match */
  uint64_t steps;

  /* The node that each callsite last led to. A node with an id below `top` belongs to an earlier event. */
  uint32_t *node_of_callsite; /* NULL if the stacks are few; the map is then used instead */
  Map node_by_callsite;
  IdArray new_callsites;
} Gatherer;

static inline int enter_function(Gatherer *gatherer, uint32_t function, uint32_t *node) {
  if (gatherer->direction == CALLERS) return path_tree_descend(&gatherer->paths, function, node);
  if (gatherer->is_match && *node == gatherer->top)
    return gatherer->is_match[function] ? path_tree_descend(&gatherer->paths, NO_ID, node) : SQLITE_OK;
  return path_tree_descend(&gatherer->paths, gatherer->stacks->labels[function].namesake, node);
}

static inline int enter_frame(Gatherer *gatherer, uint32_t frame, uint32_t *node) {
  StackWalk innermost = stack_walk_at(gatherer->stacks, frame);
  for (StackWalk step = stack_walk_outermost(innermost); step.line != innermost.line; stack_walk_inwards(&step))
    TRY(enter_function(gatherer, step.function, node));
  return enter_function(gatherer, innermost.function, node);
}

static inline uint32_t known_node(const Gatherer *gatherer, uint32_t callsite) {
  uint32_t node = gatherer->node_of_callsite ? gatherer->node_of_callsite[callsite]
                                             : map_get(&gatherer->node_by_callsite, (Key){callsite});
  return node < gatherer->top ? NO_ID : node;
}

/* Climbs to the nearest callsite that already has a node, and adds nodes for the callsites below it. */
static int find_node(Gatherer *gatherer, uint32_t callsite, uint32_t *node) {
  const Callsite *callsites = gatherer->stacks->model->callsites.items;
  IdArray *path = &gatherer->new_callsites;
  for (; callsite != NO_ID && (*node = known_node(gatherer, callsite)) == NO_ID; callsite = callsites[callsite].parent)
    TRY(array_push(path, callsite));
  if (callsite == NO_ID) *node = gatherer->top;
  while (path->count) {
    TRY(job_poll_at(gatherer->job, gatherer->steps++));
    callsite = path->items[--path->count];
    TRY(enter_frame(gatherer, callsites[callsite].frame, node));
    if (gatherer->node_of_callsite) {
      gatherer->node_of_callsite[callsite] = *node;
    } else {
      TRY(map_put(&gatherer->node_by_callsite, (Key){callsite}, *node));
    }
  }
  return SQLITE_OK;
}

static int add_stack(Gatherer *gatherer, const StackTally *stack) {
  PathTree *paths = &gatherer->paths;
  if (!paths->nodes.count || paths->nodes.items[gatherer->top].function != stack->event)
    TRY(path_tree_add(paths, NO_ID, stack->event, &gatherer->top));
  uint32_t node = gatherer->top;
  TRY(stack->callsite == NO_ID ? enter_function(gatherer, NO_FUNCTION, &node)
                               : find_node(gatherer, stack->callsite, &node));
  paths->nodes.items[node].self_period += stack->tally.period;
  paths->nodes.items[node].self_samples += (uint32_t)stack->tally.samples;
  return SQLITE_OK;
}

/* Takes the stacks in the order of their callsites' ids, which mostly reads memory in sequence. */
static int add_stacks(Gatherer *gatherer, const StackTallies *tallies, Keyed *order) {
  enum { AHEAD = 8 };
  const StackTally *stacks = tallies->stacks.items;
  uint32_t count = tallies->stacks.count;
  for (uint32_t i = 0; i < count; i++) order[i] = (Keyed){(uint64_t)stacks[i].event << 32 | stacks[i].callsite, i};
  TRY(keyed_sort(order, count));
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(gatherer->job, gatherer->steps++));
    if (i + AHEAD < count) __builtin_prefetch(&stacks[order[i + AHEAD].id]);
    TRY(add_stack(gatherer, &stacks[order[i].id]));
  }
  return SQLITE_OK;
}

static int gather(Gatherer *gatherer, const StackTallies *tallies) {
  const Model *model = gatherer->stacks->model;
  if (is_much_of_the_tree(model, tallies->stacks.count) &&
      !(gatherer->node_of_callsite = items_new_filled(model->callsites.count, sizeof(uint32_t), FILL_NO_ID)))
    return SQLITE_NOMEM;
  Keyed *order = items_new(tallies->stacks.count, sizeof *order);
  int rc = order ? add_stacks(gatherer, tallies, order) : SQLITE_NOMEM;
  sqlite3_free(order);
  sqlite3_free(gatherer->node_of_callsite);
  map_free(&gatherer->node_by_callsite);
  array_free(&gatherer->new_callsites);
  return rc;
}

/* Moves the samples of each node that is not a match up to its caller, so that they end at their innermost match. */
static int raise_to_matches(Gatherer *gatherer) {
  PathNode *nodes = gatherer->paths.nodes.items;
  for (uint32_t id = gatherer->paths.nodes.count; id-- > 0;) {
    TRY(job_poll_at(gatherer->job, id));
    PathNode *node = &nodes[id];
    if (node->parent == NO_ID || gatherer->is_match[node->function]) continue;
    nodes[node->parent].self_period += node->self_period;
    nodes[node->parent].self_samples += node->self_samples;
    node->self_samples = 0;
  }
  return SQLITE_OK;
}

/* Adds each path that has samples to `reversed`, innermost function first. */
static int reverse_paths(Gatherer *gatherer, PathTree *reversed) {
  if (gatherer->is_match) TRY(raise_to_matches(gatherer));
  const PathNode *nodes = gatherer->paths.nodes.items;
  for (uint32_t id = 0, top = 0; id < gatherer->paths.nodes.count; id++) {
    const PathNode *innermost = &nodes[id];
    if (innermost->parent == NO_ID) TRY(path_tree_add(reversed, NO_ID, innermost->function, &top));
    if (!innermost->self_samples) continue;
    uint32_t node = top;
    for (const PathNode *step = innermost; step->parent != NO_ID; step = &nodes[step->parent]) {
      TRY(job_poll_at(gatherer->job, gatherer->steps++));
      bool is_root = gatherer->is_match && step == innermost;
      TRY(path_tree_descend(reversed, is_root ? NO_ID : gatherer->stacks->labels[step->function].namesake, &node));
    }
    reversed->nodes.items[node].self_period += innermost->self_period;
    reversed->nodes.items[node].self_samples += innermost->self_samples;
  }
  return SQLITE_OK;
}

int call_tree_build(CallTree *tree, const Shown *shown, const Stacks *stacks, const Selection *selection,
                    TreeDirection direction, const bool *is_match, Job *job) {
  TRY(stacks_tally(shown, selection, BY_EVENT, &tree->tallies, job));
  Gatherer gatherer = {stacks, direction, is_match, job};
  PathTree reversed = {0}, *paths = &gatherer.paths;
  int rc = gather(&gatherer, &tree->tallies);
  array_free(&tree->tallies.stacks);
  if (!rc && direction == CALLERS) {
    rc = reverse_paths(&gatherer, paths = &reversed);
    path_tree_free(&gatherer.paths);
  }
  if (!rc) rc = path_tree_list(paths, &stacks->functions, tree, job);
  /* The rows are the largest array, so they set the limit. */
  if (rc == SQLITE_NOMEM && paths->nodes.count >= MAX_ALLOCATION / sizeof(TreeRow)) {
    rc = job_fail(job, "the tree has more than %u nodes, which is the limit; name a function, or pass a selection",
                  (uint32_t)(MAX_ALLOCATION / sizeof(TreeRow)));
  }
  path_tree_free(paths);
  return rc;
}

void call_tree_free(CallTree *tree) {
  array_free(&tree->rows);
  stack_tallies_free(&tree->tallies);
}
