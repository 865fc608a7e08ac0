#include "vtab/import/perf/address_tree.h"

/* Most stacks differ from a known one only in this many steps. */
enum { LIKELY_NEW = 6 };

/* A path's key is a sum over its steps, so that no step's hash waits for the one before. */
static int find_paths(AddressTree *tree, const Steps *steps) {
  TRY(array_reserve(&tree->paths, steps->count));
  Key path = {0};
  uint64_t depth_mark = 0;
  for (uint32_t i = steps->count; i-- > 0;) {
    depth_mark += 0x9e3779b97f4a7c15;
    uint64_t mixed = hash_mix(steps->items[i].address ^ depth_mark);
    path = (Key){path.wide + mixed, path.narrow * 0x9e3779b1U + (uint32_t)(mixed >> 32) + steps->items[i].mode};
    tree->paths.items[i] = path;
  }
  for (uint32_t i = 0; i < MIN(steps->count, LIKELY_NEW); i++) map_prefetch(&tree->by_path, tree->paths.items[i]);
  return SQLITE_OK;
}

/* A new stack's nodes are made one after another, so one that directly follows its parent is found there and needs no
 * entry in the map. */
static int descend(AddressTree *tree, uint32_t *node, Step step, Key path) {
  uint32_t parent = *node, next = *node = parent + 1; /* NO_ID + 1 is the first node */
  if (next < tree->nodes.count) {
    const AddressNode *follower = chunked_at(&tree->nodes, next);
    if (follower->parent == parent && follower->address == step.address && follower->mode == step.mode)
      return SQLITE_OK;
    TRY(map_put(&tree->by_path, path, *node = tree->nodes.count));
  }
  return chunked_push(&tree->nodes, (AddressNode){step.address, parent, NO_ID, .mode = step.mode});
}

int address_tree_add(AddressTree *tree, const Steps *steps, uint32_t *node) {
  TRY(find_paths(tree, steps));
  uint32_t below = 0;
  *node = NO_ID;
  while (below < steps->count && (*node = map_get(&tree->by_path, tree->paths.items[below])) == NO_ID) below++;
  while (below-- > 0) TRY(descend(tree, node, steps->items[below], tree->paths.items[below]));
  return SQLITE_OK;
}

int address_tree_steps(const AddressTree *tree, uint32_t node, Steps *steps) {
  for (steps->count = 0; node != NO_ID; node = chunked_at(&tree->nodes, node)->parent) {
    const AddressNode *at = chunked_at(&tree->nodes, node);
    TRY(array_push(steps, (Step){at->address, at->mode}));
  }
  return SQLITE_OK;
}

/* Most changes to a process's mappings leave its stacks as they were. */
static bool still_holds(const Model *model, uint32_t callsite, uint32_t parent, uint32_t mapping) {
  if (callsite == NO_ID) return false;
  const Callsite *known = &model->callsites.items[callsite];
  return known->parent == parent && model->frames.items[known->frame].mapping == mapping;
}

int address_tree_place(AddressTree *tree, Builder *builder, uint32_t node, const Context *context, uint32_t layout,
                       uint32_t *callsite) {
  *callsite = NO_ID;
  for (tree->unplaced.count = 0; node != NO_ID && *callsite == NO_ID; node = chunked_at(&tree->nodes, node)->parent) {
    const AddressNode *at = chunked_at(&tree->nodes, node);
    if (at->layout == layout) *callsite = at->callsite;
    if (*callsite == NO_ID) TRY(array_push(&tree->unplaced, node));
  }
  Region region = {.first = 1, .last = 0};
  CpuMode region_mode = MODE_UNKNOWN;
  for (uint32_t i = tree->unplaced.count, frame; i-- > 0;) {
    AddressNode *at = chunked_at(&tree->nodes, tree->unplaced.items[i]);
    if (at->address < region.first || at->address > region.last || at->mode != region_mode)
      TRY(builder_locate(builder, context, region_mode = at->mode, at->address, &region));
    if (!still_holds(builder->model, at->callsite, *callsite, region.mapping)) {
      TRY(builder_find_frame(builder, region.mapping, at->address, &frame));
      TRY(builder_find_callsite(builder, frame, callsite));
      at->callsite = *callsite;
    }
    at->layout = layout;
    *callsite = at->callsite;
  }
  return SQLITE_OK;
}

void address_tree_trim(AddressTree *tree) { map_free(&tree->by_path); }

void address_tree_free(AddressTree *tree) {
  address_tree_trim(tree);
  chunked_free(&tree->nodes);
  array_free(&tree->paths);
  array_free(&tree->unplaced);
}
