/* Keeps stacks as a tree of plain addresses while their mappings are not known yet. To place a stack is to turn it into
 * a callsite once they are known. A layout is a number that stands for one set of mappings. */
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
  uint32_t callsite;        /* the callsite at which the node was last placed, or NO_ID */
  uint32_t layout : 28;     /* the layout in which it was last placed */
  uint32_t is_unmapped : 1; /* in that layout, the node or a caller was outside all mappings */
  uint32_t mode : 3;
} AddressNode;

_Static_assert(MAX_SAMPLES < 1 << 28, "each sample may have a layout of its own");

/* A stack that waits to be added while its entries in the tree's map are being prefetched. */
typedef struct {
  Steps steps;
  ARRAY(Key) paths; /* for each step, the key of the stack from the root down to that step */
} PlannedStack;

/* Zero-initialise. A stack is named by the node of its leaf, and the empty one by NO_ID. */
typedef struct {
  CHUNKED(AddressNode) nodes;
  Map by_path;
  IdArray unplaced;      /* the nodes of the stack at hand that are still to be placed */
  bool shares_callsites; /* see address_tree_share_callsites */
} AddressTree;

/* A stack is added by these three calls in turn. The second only prefetches, and may be left out. The caller sets
 * `steps` first, and should do other work between the calls, so that the prefetching has time to finish. */
int address_tree_plan(const AddressTree *tree, PlannedStack *stack);
void address_tree_prefetch(const AddressTree *tree, const PlannedStack *stack);
int address_tree_add(AddressTree *tree, const PlannedStack *stack, uint32_t *node);

/* Replaces `steps` with the stack whose leaf is `node`. */
int address_tree_steps(const AddressTree *tree, uint32_t node, Steps *steps);

/* Places the stack: finds its callsite in this context. Contexts may share a `layout` only if their mappings are
 * equal. */
int address_tree_place(AddressTree *tree, Builder *builder, uint32_t node, const Context *context, uint32_t layout,
                       uint32_t *callsite);

/* While only the tree makes callsites, it knows which are new and skips the search for them. Call this before anything
 * else, such as a StackPlacer, makes callsites. From then on the tree searches for each, which is slower. */
int address_tree_share_callsites(AddressTree *tree, Builder *builder);

/* Frees what only adding needs. No stack may be added afterwards. */
void address_tree_trim(AddressTree *tree);

void address_tree_free(AddressTree *tree);
