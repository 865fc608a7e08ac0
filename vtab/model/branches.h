/* The branches that the CPU took just before a sample. */
#pragma once

#include "vtab/model/model.h"

typedef struct {
  uint32_t from, to;   /* frames */
  uint16_t cycles;     /* 0 if not recorded */
  int8_t mispredicted; /* -1 if not recorded */
  uint8_t type;
} Branch;

static inline uint32_t branch_count(const Model *model, uint32_t sample) {
  return (uint32_t)(payloads_get(&model->samples.branches, sample).left / sizeof(Branch));
}

/* Position 0 is the newest. */
static inline Branch branch_at(const Model *model, uint32_t sample, uint32_t position) {
  Branch branch;
  memcpy(&branch, payloads_get(&model->samples.branches, sample).at + position * sizeof branch, sizeof branch);
  return branch;
}

/* As perf prints it; NULL if it is not known. */
const char *branch_type_name(uint8_t type);
