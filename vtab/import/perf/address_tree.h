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
  uint32_t callsite;    /* what the node last stood for, or NO_ID */
  uint32_t layout : 29; /* in which it did */
  uint32_t mode : 3;
} AddressNode;

/* Zero-initialise. A stack is named by the node of its leaf, and the empty one by NO_ID. */
typedef struct {
  CHUNKED(AddressNode) nodes;
  Map by_path;
  ARRAY(Key) paths; /* of the stack that is being added */
  IdArray unplaced; /* of the stack that is being placed */
} AddressTree;

int address_tree_add(AddressTree *tree, const Steps *steps, uint32_t *node);

/* Replaces `steps`. */
int address_tree_steps(const AddressTree *tree, uint32_t node, Steps *steps);

/* Finds what the stack means in that context. `layout` is a number that only contexts with equal mappings share. */
int address_tree_place(AddressTree *tree, Builder *builder, uint32_t node, const Context *context, uint32_t layout,
                       uint32_t *callsite);

/* Frees what only adding needs. Stacks that are added later no longer share nodes with earlier ones. */
void address_tree_trim(AddressTree *tree);

void address_tree_free(AddressTree *tree);
