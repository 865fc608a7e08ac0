/* Completes the call chains whose user part the kernel did not put in the sample: it comes later, from the CPU's record
 * of calls, or from unwinding. */
#pragma once

#include "vtab/binary/unwind/unwinder.h"
#include "vtab/import/perf/survey.h"

enum { REGISTERS_OF_64_BITS = 2 };

typedef struct {
  const Survey *survey;
  Unwinder unwinder;
  const Context *context; /* of the sample at hand */
  Buffer chain;
} ChainBuilder;

int user_code_locate(Builder *builder, const Context *context, uint64_t address, CodePlace *place);

void chain_builder_init(ChainBuilder *builder, const Survey *survey, const SymbolSources *sources);

static inline bool chain_is_deferred(Bytes chain) {
  return chain.left >= 16 && (int64_t)load_u64(chain.at + chain.left - 16, chain.swap) == CONTEXT_USER_DEFERRED;
}

static inline bool chain_may_be_incomplete(const Attr *attr, const Sample *sample) {
  return attr->sample_type & (SAMPLE_BRANCH_STACK | SAMPLE_STACK_USER) || chain_is_deferred(sample->chain);
}

/* The sample's new chain is valid until the next call. */
int chain_complete(ChainBuilder *builder, const Recording *recording, Sample *sample, uint32_t row);

void chain_builder_free(ChainBuilder *builder);
