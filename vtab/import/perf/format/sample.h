/* The fields of a SAMPLE record, and of the sample_id trailer that ends the kernel's other records. */
#pragma once

#include "vtab/import/perf/format/record.h"

/* Where and when a record was made. */
typedef struct {
  uint32_t event;
  uint32_t cpu; /* NO_ID if not recorded */
  int32_t pid, tid;
  int64_t time; /* NO_VALUE if not recorded */
  uint64_t id;  /* of the counter that made it; 0 if not recorded */
} Origin;

/* Fields that the event's sample_type lacks are zero or empty. The Bytes point into the record. */
typedef struct {
  Origin origin;
  CpuMode mode;
  bool is_sum; /* it sums a thread's off-CPU time, and was made when the recording ended */
  uint64_t ip;
  Bytes readings, raw;
  Bytes chain; /* 64-bit entries, leaf first */

  /* These are set only where the event has them. */
  uint64_t words[64]; /* by their bit in sample_type */
  Bytes branches, registers, stack;
  uint64_t register_abi; /* 0 where there are no user registers */
  uint64_t stack_room;   /* the bytes of stack that the record has room for, which the kernel may not have filled */
  Bytes servers;         /* of hiperf: the process that each part of the chain ran in */
  uint64_t stored_stack; /* of hiperf: the chain's place in the StackTable, or 0 */
} Sample;

typedef enum { PARSED, PARSE_UNKNOWN_EVENT, PARSE_TOO_SHORT } ParseResult;

ParseResult sample_parse(const Recording *recording, const Record *record, Sample *sample);

/* The fields that samples of this sample_type have. */
FieldSet fields_of_type(uint64_t type);

static inline uint64_t sample_field_value(const Sample *sample, SampleField field) {
  const FieldLayout *layout = &sample_fields[field];
  return sample->words[layout->bit] << (64 - layout->shift - layout->width) >> (64 - layout->width);
}

/* Reads the trailer, if the recording has them, and sets *body to what comes before it. */
ParseResult trailer_parse(const Recording *recording, const Record *record, Bytes *body, Origin *origin);

/* perf marks a missing time with all bits set. */
static inline int64_t time_of(uint64_t stored) { return stored > INT64_MAX ? NO_VALUE : (int64_t)stored; }

typedef struct {
  uint64_t from, to;
  uint16_t cycles;
  int8_t mispredicted; /* -1 if not recorded */
  uint8_t type;        /* the kernel's newer types follow its older ones */
} BranchRecord;

/* Takes one entry of Sample.branches. */
BranchRecord branch_parse(Bytes *entries);

static inline int chain_append(Buffer *chain, uint64_t entry, bool swap) {
  return buffer_append(chain, &(uint64_t){swap ? bswap_64(entry) : entry}, sizeof entry);
}
