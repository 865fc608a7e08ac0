/* The branch stacks of samples, with frames in place of addresses. */
#pragma once

#include "vtab/profile/callsites.h"

typedef struct {
  uint32_t from, to;   /* frames */
  uint16_t cycles;     /* 0 if not recorded */
  int8_t mispredicted; /* -1 if not recorded */
  uint8_t type;
} Branch;

/* `entries` are as recorded. `scratch` is the caller's. */
int branches_store(CallsiteBuilder *builder, uint32_t sample, Bytes entries, Buffer *scratch);

static inline uint32_t branch_count(const Profile *profile, uint32_t sample) {
  return (uint32_t)(payloads_get(&profile->samples.branches, sample).left / sizeof(Branch));
}

/* Position 0 is the newest. */
static inline Branch branch_at(const Profile *profile, uint32_t sample, uint32_t position) {
  Branch branch;
  memcpy(&branch, profile->samples.branches.bytes[sample] + position * sizeof branch, sizeof branch);
  return branch;
}

/* As perf prints it; NULL if it is not known. */
const char *branch_type_name(uint8_t type);
