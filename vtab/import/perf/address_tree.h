/* Stacks of plain addresses, kept as a tree while the mappings that give them meaning are not known yet. */
#pragma once

#include "vtab/model/builder/builder.h"

typedef struct {
  uint64_t address;
  CpuMode mode;
} Step;

typedef ARRAY(Step) Steps; /* leaf first */

typedef struct __attribute__((packed, aligned(4))) {
  uint64_t address;
  uint32_t parent;
  uint32_t callsite;        /* what the node last stood for, or NO_ID */
  uint32_t layout : 28;     /* in which it did */
  uint32_t is_unmapped : 1; /* it or a caller was outside all mappings then */
  uint32_t mode : 3;
} AddressNode;

_Static_assert(MAX_SAMPLES < 1 << 28, "each sample may have a layout of its own");

/* A stack that waits to be added, while its places in the tree's map are on their way from memory. */
typedef struct {
  Steps steps;
  ARRAY(Key) paths; /* for each step, of the stack down to there */
} PlannedStack;

/* Zero-initialise. A stack is named by the node of its leaf, and the empty one by NO_ID. */
typedef struct {
  CHUNKED(AddressNode) nodes;
  Map by_path;
  IdArray unplaced;      /* of the stack that is being placed */
  bool shares_callsites; /* see address_tree_share_callsites */
} AddressTree;

/* A stack is added in three calls, of which the second only fetches memory and may be left out. The caller sets
 * `steps`, and should do other work between the calls. */
int address_tree_plan(const AddressTree *tree, PlannedStack *stack);
void address_tree_prefetch(const AddressTree *tree, const PlannedStack *stack);
int address_tree_add(AddressTree *tree, const PlannedStack *stack, uint32_t *node);

/* Replaces `steps`. */
int address_tree_steps(const AddressTree *tree, uint32_t node, Steps *steps);

/* Finds what the stack means in that context. `layout` is a number that only contexts with equal mappings share. */
int address_tree_place(AddressTree *tree, Builder *builder, uint32_t node, const Context *context, uint32_t layout,
                       uint32_t *callsite);

/* Call this before anything else makes callsites that the tree's stacks may have too. Placing is slower from then on.
 */
int address_tree_share_callsites(AddressTree *tree, Builder *builder);

/* Frees what only adding needs. No stack may be added afterwards. */
void address_tree_trim(AddressTree *tree);

void address_tree_free(AddressTree *tree);
