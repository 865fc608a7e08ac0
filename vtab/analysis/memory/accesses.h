/* The samples that tell of an access to memory, and the mapping that each touched. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/model/model.h"

enum { CACHE_LINE_SIZE = 64 };

static inline uint64_t cache_line_of(uint64_t address) { return address - address % CACHE_LINE_SIZE; }

/* Gives 0 if the field was not recorded. The kernel also writes 0 for a value that the hardware did not give. */
static inline uint64_t sample_field_or_0(const Model *model, uint32_t sample, SampleField field) {
  const uint64_t *value = sample_field(model, sample, field);
  return value ? *value : 0;
}

/* Whether any sampler records the field. */
bool model_has_field(const Model *model, SampleField field);

/* NULL if the sample has none. */
const uint64_t *sample_data_address(const Model *model, uint32_t sample);

/* Lists the samples that have a data address or a data source, in order. */
int accesses_list(const Model *model, IdColumn *samples, Job *job);

/* The name of what was mapped at the sample's data address, or NULL. */
const char *sample_data_mapping(const Model *model, uint32_t sample);
