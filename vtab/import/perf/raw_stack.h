/* A sample's stack as recorded, and the addresses that it stands for. */
#pragma once

#include "vtab/model/builder/builder.h"

typedef struct {
  const Context *context;
  CpuMode mode;
  bool has_ip;
  uint64_t ip;
  Bytes chain;
} RawStack;

/* Replaces `steps`, which stay empty for a stack with neither an ip nor a chain. */
int raw_stack_decode(const RawStack *stack, Steps *steps);
