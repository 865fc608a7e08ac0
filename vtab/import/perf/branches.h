/* Gives a sample its branch stack, with frames in place of addresses. */
#pragma once

#include "vtab/model/builder/builder.h"

/* Zero-initialise. */
typedef struct {
  ARRAY(uint64_t) addresses;
  Map by_address;
  Buffer branches;
} BranchReader;

/* Keeps the sample's branches. Until branches_settle, their `from` and `to` are indexes into `addresses`. */
int branches_read(BranchReader *reader, Builder *builder, uint32_t row, Bytes entries);

/* Replaces those indexes with frames in the samples from `first_row` on, which must have their contexts. */
int branches_settle(const BranchReader *reader, Builder *builder, uint32_t first_row);

void branch_reader_free(BranchReader *reader);
