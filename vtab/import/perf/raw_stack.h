/* A sample's stack as recorded, and the addresses that it stands for. */
#pragma once

#include "vtab/import/perf/address_tree.h"

/* How a chain of frame pointers treats the link register; see link_register.h. */
typedef enum { LINKAGE_NONE, LINKAGE_ARM, LINKAGE_ARM_UNRECORDED, LINKAGE_POWER } Linkage;

typedef struct {
  const Context *context; /* NULL while the file is being read */
  uint8_t mode;           /* a CpuMode */
  uint8_t linkage;        /* a Linkage */
  bool has_ip;
  uint16_t frame_limit; /* as a Sampler's `stack_limit` */
  uint64_t ip, link;    /* `link` is set only with LINKAGE_ARM */
  Bytes chain;
} RawStack;

/* Whether the chain is as long as the kernel lets one be. */
bool raw_stack_is_at_limit(const RawStack *stack);

/* Whether decoding the stack needs its mappings, and so must wait until it has a context. */
bool raw_stack_needs_context(const RawStack *stack);

/* Replaces `steps`, which stay empty for a stack with neither an ip nor a chain. Adds to *flaws. */
int raw_stack_decode(const Model *model, const RawStack *stack, Steps *steps, StackFlaws *flaws);
