/* Address spaces as persistent trees: a change copies the nodes that it touches, so a fork shares its parent's tree and
 * every state that a sample saw stays readable. A space is named by the id of its root, so equal ids mean equal
 * contents. */
#pragma once

#include "vtab/base/array.h"

enum { EMPTY_SPACE = 0 };

/* A node of a treap. Addresses from `start` up to the next node's belong to `mapping`, which may be NO_ID. */
typedef struct {
  uint64_t start;
  uint32_t mapping, priority, below, above;
} Boundary;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(Boundary) nodes;
  uint32_t frozen; /* nodes below this id may be shared, and are copied rather than changed */
  uint64_t random;
  bool out_of_memory;
} Spaces;

/* The addresses around one that all belong to the same mapping. `last` is included. */
typedef struct {
  uint64_t first, last;
  uint32_t mapping;
} Region;

/* Makes all present nodes read-only. Call it before storing a second copy of a space's id. */
static inline void spaces_freeze(Spaces *spaces) { spaces->frozen = spaces->nodes.count; }

/* Gives [start, end) to the mapping, over whatever was there. */
int space_map(Spaces *spaces, uint32_t *space, uint64_t start, uint64_t end, uint32_t mapping);

Region space_find(const Spaces *spaces, uint32_t space, uint64_t address);

/* Calls `found`, in address order, for the regions that turn `base` into `space` when they are mapped over it. Subtrees
 * that the two share are skipped. */
int space_compare(const Spaces *spaces, uint32_t base, uint32_t space, int (*found)(void *context, Region),
                  void *context);
