/* Gives a sample its branch stack, with frames in place of addresses. */
#pragma once

#include "vtab/model/builder/builder.h"

/* Zero-initialise. */
typedef struct {
  ARRAY(uint64_t) addresses;
  Map by_address;
  Buffer branches;
} BranchReader;

/* `entries` are as recorded. The branches hold places in `addresses` until they are settled. */
int branches_read(BranchReader *reader, Builder *builder, uint32_t row, Bytes entries);

/* Once the samples from `first_row` on have their contexts, gives their branches frames. */
int branches_settle(const BranchReader *reader, Builder *builder, uint32_t first_row);

void branch_reader_free(BranchReader *reader);
