#include "vtab/base/address_space.h"

#include "vtab/base/map.h"

Region space_find(const Spaces *spaces, uint32_t space, uint64_t address) {
  Region region = {0, UINT64_MAX, NO_ID};
  while (space != EMPTY_SPACE) {
    const Boundary *node = &spaces->nodes.items[space];
    if (node->start <= address) {
      region.first = node->start;
      region.mapping = node->mapping;
      space = node->above;
    } else {
      region.last = node->start - 1;
      space = node->below;
    }
  }
  return region;
}

static uint32_t node_add(Spaces *spaces, Boundary node) {
  spaces->out_of_memory |= array_push(&spaces->nodes, node) != SQLITE_OK;
  return spaces->out_of_memory ? EMPTY_SPACE : spaces->nodes.count - 1;
}

/* Gives a node new children, and returns its id. A node that may be shared is copied first. */
static uint32_t node_relink(Spaces *spaces, uint32_t id, uint32_t below, uint32_t above) {
  Boundary node = spaces->nodes.items[id];
  if (node.below == below && node.above == above) return id;
  node.below = below;
  node.above = above;
  if (id < spaces->frozen) return node_add(spaces, node);
  spaces->nodes.items[id] = node;
  return id;
}

typedef struct {
  uint32_t below, rest;
} Halves;

/* Splits a tree into the nodes that start below `address` (or at it, with `inclusive`) and the rest. */
static Halves split(Spaces *spaces, uint32_t id, uint64_t address, bool inclusive) {
  if (id == EMPTY_SPACE) return (Halves){EMPTY_SPACE, EMPTY_SPACE};
  Boundary node = spaces->nodes.items[id];
  bool goes_below = node.start < address || (inclusive && node.start == address);
  Halves halves = split(spaces, goes_below ? node.above : node.below, address, inclusive);
  if (goes_below) return (Halves){node_relink(spaces, id, node.below, halves.below), halves.rest};
  return (Halves){halves.below, node_relink(spaces, id, halves.rest, node.above)};
}

static uint32_t join(Spaces *spaces, uint32_t low_id, uint32_t high_id) {
  if (low_id == EMPTY_SPACE) return high_id;
  if (high_id == EMPTY_SPACE) return low_id;
  Boundary low = spaces->nodes.items[low_id], high = spaces->nodes.items[high_id];
  if (low.priority > high.priority) return node_relink(spaces, low_id, low.below, join(spaces, low.above, high_id));
  return node_relink(spaces, high_id, join(spaces, low_id, high.below), high.above);
}

static uint32_t boundary_new(Spaces *spaces, uint64_t start, uint32_t mapping) {
  return node_add(spaces, (Boundary){start, mapping, .priority = (uint32_t)(hash_mix(++spaces->random) >> 32)});
}

int space_map(Spaces *spaces, uint32_t *space, uint64_t start, uint64_t end, uint32_t mapping) {
  if (start >= end) return SQLITE_OK;
  if (!spaces->nodes.count) {
    TRY(array_push(&spaces->nodes, (Boundary){0})); /* id 0 is EMPTY_SPACE */
    /* The seed changes only the tree's shape. A random one keeps any input from making the recursion deep. */
    sqlite3_randomness(sizeof spaces->random, &spaces->random);
  }
  uint32_t after = space_find(spaces, *space, end).mapping;
  Halves halves = split(spaces, *space, start, false);
  uint32_t above = split(spaces, halves.rest, end, true).rest;
  uint32_t below = join(spaces, halves.below, boundary_new(spaces, start, mapping));
  above = join(spaces, boundary_new(spaces, end, after), above);
  *space = join(spaces, below, above);
  return spaces->out_of_memory ? SQLITE_NOMEM : SQLITE_OK;
}

/* An entry on the stack of an in-order walk: a whole subtree, or a single node, that is still to be visited. */
typedef struct {
  uint32_t id;
  bool is_single;
} Pending;

typedef ARRAY(Pending) Walk;

static int walk_push(Walk *walk, uint32_t id, bool is_single) {
  return id == EMPTY_SPACE ? SQLITE_OK : array_push(walk, (Pending){id, is_single});
}

static int walk_unfold(const Spaces *spaces, Walk *walk) {
  uint32_t id = walk->items[--walk->count].id;
  TRY(walk_push(walk, spaces->nodes.items[id].above, false));
  TRY(walk_push(walk, id, true));
  return walk_push(walk, spaces->nodes.items[id].below, false);
}

/* Advances both walks past the next boundary at which they differ. *is_found is false if there is none. */
static int next_difference(const Spaces *spaces, Walk walks[2], uint64_t *address, bool *is_found) {
  for (*is_found = false; !*is_found && (walks[0].count || walks[1].count);) {
    const Boundary *nodes[2];
    bool is_tree[2];
    for (int i = 0; i < 2; i++) {
      nodes[i] = walks[i].count ? &spaces->nodes.items[array_last(&walks[i])->id] : NULL;
      is_tree[i] = nodes[i] && !array_last(&walks[i])->is_single;
    }
    bool are_trees = is_tree[0] && is_tree[1];
    if ((is_tree[0] || is_tree[1]) && !(are_trees && nodes[0] == nodes[1])) {
      TRY(walk_unfold(spaces, &walks[are_trees ? nodes[1]->priority > nodes[0]->priority : is_tree[1]]));
      continue;
    }
    *address = MIN(nodes[0] ? nodes[0]->start : UINT64_MAX, nodes[1] ? nodes[1]->start : UINT64_MAX);
    *is_found = !nodes[0] || !nodes[1] || nodes[0]->start != nodes[1]->start || nodes[0]->mapping != nodes[1]->mapping;
    for (int i = 0; i < 2; i++) walks[i].count -= nodes[i] && nodes[i]->start == *address;
  }
  return SQLITE_OK;
}

int space_compare(const Spaces *spaces, uint32_t base, uint32_t space, int (*found)(void *context, Region),
                  void *context) {
  Walk walks[2] = {0};
  int rc = walk_push(&walks[0], base, false);
  if (!rc) rc = walk_push(&walks[1], space, false);
  Region region = {1, 0};
  uint64_t address;
  for (bool has_more; !rc && !(rc = next_difference(spaces, walks, &address, &has_more)) && has_more;) {
    if (region.first <= address && address <= region.last) continue;
    region = space_find(spaces, space, address);
    Region old = space_find(spaces, base, address);
    bool stays_empty =
        region.mapping == NO_ID && old.mapping == NO_ID && old.first <= region.first && old.last >= region.last;
    if (!stays_empty) rc = found(context, region);
  }
  array_free(&walks[0]);
  array_free(&walks[1]);
  return rc;
}
