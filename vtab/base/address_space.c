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

/* The node with other children: itself if nothing shares it, else a copy. */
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

/* Separates the nodes that start below `address`, or with `inclusive` at it, from the rest. */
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
    /* No answer depends on the tree's shape; an unforeseeable one keeps the recursion shallow for every input. */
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
