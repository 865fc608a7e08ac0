#include "vtab/import/perf/address_tree.h"

/* Most stacks differ from a known one only in this many steps. */
enum { LIKELY_NEW = 5 };

/* How many nodes ahead to prefetch a parent. Nodes are mostly placed in the order in which they were made. */
enum { AHEAD = 24 };

/* A path's key is a sum over its steps, so that the CPU can hash all the steps in parallel. */
int address_tree_plan(const AddressTree *tree, PlannedStack *stack) {
  const Step *steps = stack->steps.items;
  uint32_t count = stack->steps.count;
  TRY(array_reserve(&stack->paths, count));
  Key path = {0}, *paths = stack->paths.items;
  uint64_t depth_mark = 0;
  for (uint32_t i = count; i-- > 0;) {
    depth_mark += 0x9e3779b97f4a7c15;
    uint64_t mixed = hash_mix(steps[i].address ^ depth_mark);
    paths[i] = path = (Key){path.wide + mixed, path.narrow * 0x9e3779b1U + (uint32_t)(mixed >> 32) + steps[i].mode};
  }
  for (uint32_t i = 0; i < MIN(count, LIKELY_NEW); i++) map_prefetch(&tree->by_path, paths[i]);
  return SQLITE_OK;
}

/* The innermost node of the stack that the map has, or NO_ID. *below is the number of steps under it. */
static inline uint32_t find_known(const AddressTree *tree, const PlannedStack *stack, uint32_t *below) {
  uint32_t node = NO_ID, i = 0;
  while (i < stack->steps.count && (node = map_get(&tree->by_path, stack->paths.items[i])) == NO_ID) i++;
  *below = i;
  return node;
}

void address_tree_prefetch(const AddressTree *tree, const PlannedStack *stack) {
  uint32_t follower = find_known(tree, stack, &(uint32_t){0}) + 1;
  if (follower < tree->nodes.count) __builtin_prefetch(chunked_at(&tree->nodes, follower));
}

static bool is_followed_by(const AddressTree *tree, uint32_t node, Step step) {
  uint32_t next = node + 1; /* NO_ID + 1 is the first node */
  if (next == tree->nodes.count) return false;
  const AddressNode *follower = chunked_at(&tree->nodes, next);
  return follower->parent == node && follower->address == step.address && follower->mode == step.mode;
}

/* A new stack's nodes get consecutive ids. A node whose id follows its parent's is therefore found by looking there,
 * and needs no entry in the map. It gets an entry once a stack branches off from it, since more are then likely to. */
int address_tree_add(AddressTree *tree, const PlannedStack *stack, uint32_t *node) {
  const Step *steps = stack->steps.items;
  const Key *paths = stack->paths.items;
  uint32_t below, known = *node = find_known(tree, stack, &below);
  for (; below && is_followed_by(tree, *node, steps[below - 1]); below--) ++*node;
  if (*node - known > 1) TRY(map_put(&tree->by_path, paths[below], *node));
  if (below && *node + 1 != tree->nodes.count) TRY(map_put(&tree->by_path, paths[below - 1], tree->nodes.count));
  for (; below; below--, *node = tree->nodes.count - 1)
    TRY(chunked_push(&tree->nodes,
                     (AddressNode){steps[below - 1].address, *node, NO_ID, .mode = steps[below - 1].mode}));
  return SQLITE_OK;
}

int address_tree_steps(const AddressTree *tree, uint32_t node, Steps *steps) {
  for (steps->count = 0; node != NO_ID; node = chunked_at(&tree->nodes, node)->parent) {
    const AddressNode *at = chunked_at(&tree->nodes, node);
    TRY(array_push(steps, (Step){at->address, at->mode}));
  }
  return SQLITE_OK;
}

/* Sets the node's `callsite` to a child of the callsite `parent`. If all of a stack's addresses are mapped, no other
 * node can give the same callsite, so the node's first callsite is new and needs no search. Otherwise it
 * `may_exist`. */
static int place_node(Builder *builder, AddressNode *node, uint32_t parent, uint32_t mapping, bool may_exist) {
  const Model *model = builder->model;
  uint32_t frame, callsite = parent;
  if (node->callsite != NO_ID) {
    const Callsite *known = &model->callsites.items[node->callsite];
    if (known->parent == parent && model->frames.items[known->frame].mapping == mapping) return SQLITE_OK;
    TRY(builder_index_callsite(builder, node->callsite));
  }
  TRY(builder_find_frame(builder, mapping, node->address, &frame));
  TRY((node->callsite == NO_ID && !may_exist ? builder_add_callsite : builder_find_callsite)(builder, frame,
                                                                                             &callsite));
  node->callsite = callsite;
  return SQLITE_OK;
}

int address_tree_place(AddressTree *tree, Builder *builder, uint32_t node, const Context *context, uint32_t layout,
                       uint32_t *callsite) {
  bool is_unmapped = false;
  *callsite = NO_ID;
  for (tree->unplaced.count = 0; node != NO_ID; node = chunked_at(&tree->nodes, node)->parent) {
    const AddressNode *at = chunked_at(&tree->nodes, node);
    if (at->layout == layout && at->callsite != NO_ID) {
      *callsite = at->callsite;
      is_unmapped = at->is_unmapped;
      break;
    }
    uint32_t coming = tree->nodes.count - node > AHEAD ? chunked_at(&tree->nodes, node + AHEAD)->parent : NO_ID;
    if (coming != NO_ID) __builtin_prefetch(chunked_at(&tree->nodes, coming));
    TRY(array_push(&tree->unplaced, node));
  }
  Region region = {.first = 1, .last = 0};
  CpuMode region_mode = MODE_UNKNOWN;
  for (uint32_t i = tree->unplaced.count; i-- > 0;) {
    AddressNode *at = chunked_at(&tree->nodes, tree->unplaced.items[i]);
    if (at->address < region.first || at->address > region.last || at->mode != region_mode) {
      TRY(builder_locate(builder, context, region_mode = at->mode, at->address, &region));
      is_unmapped |= mapping_lacks_binary(builder->model, region.mapping);
    }
    TRY(place_node(builder, at, *callsite, region.mapping, is_unmapped || tree->shares_callsites));
    at->layout = layout;
    at->is_unmapped = is_unmapped;
    *callsite = at->callsite;
  }
  return SQLITE_OK;
}

int address_tree_share_callsites(AddressTree *tree, Builder *builder) {
  for (uint32_t node = 0; !tree->shares_callsites && node < tree->nodes.count; node++) {
    uint32_t callsite = chunked_at(&tree->nodes, node)->callsite;
    TRY(job_poll_at(builder->job, node));
    if (callsite != NO_ID) TRY(builder_index_callsite(builder, callsite));
  }
  tree->shares_callsites = true;
  return SQLITE_OK;
}

void address_tree_trim(AddressTree *tree) { map_free(&tree->by_path); }

void address_tree_free(AddressTree *tree) {
  address_tree_trim(tree);
  chunked_free(&tree->nodes);
  array_free(&tree->unplaced);
}
