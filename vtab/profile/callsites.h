/* Turns call chains into frames and the tree of callsites. */
#pragma once

#include "vtab/profile/memory.h"

/* A sample's stack as recorded. */
typedef struct {
  const Context *context;
  CpuMode mode;
  bool has_ip;
  uint64_t ip;
  Bytes chain;
} RawStack;

typedef struct {
  uint64_t address;
  CpuMode mode;
  uint32_t mapping;
  Key path; /* of the stack down to here */
} Step;

typedef ARRAY(Step) Steps; /* leaf first */

/* Start with only `memory` set. */
typedef struct {
  Memory *memory;
  Map frames, by_path;
  Steps steps[2]; /* of one stack, and of the next, whose places in the maps are on their way from memory */
} CallsiteBuilder;

int frame_intern(CallsiteBuilder *builder, uint32_t mapping_id, uint64_t address, uint32_t *frame);

/* Appends each stack's callsite, which is NO_ID for one with neither an ip nor a chain. */
int callsites_build(CallsiteBuilder *builder, const RawStack *stacks, uint32_t count, IdArray *callsites);

void callsite_builder_free(CallsiteBuilder *builder);
