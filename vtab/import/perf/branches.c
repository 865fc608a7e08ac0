#include "vtab/import/perf/branches.h"

#include "vtab/import/perf/format/sample.h"
#include "vtab/model/branches.h"

/* A branch does not say whether its addresses are the kernel's, so the process is tried first. `region` is that of the
 * previous address, and mostly holds this one too. */
static int frame_of_address(Builder *builder, const Context *context, uint64_t address, Region *region,
                            uint32_t *frame) {
  if (address < region->first || address > region->last) {
    TRY(builder_locate(builder, context, MODE_USER, address, region));
    if (mapping_lacks_binary(builder->model, region->mapping) && address >> 63)
      TRY(builder_locate(builder, context, MODE_KERNEL, address, region));
  }
  return builder_find_frame(builder, region->mapping, address, frame);
}

static int keep_address(BranchReader *reader, uint64_t address, uint32_t *id) {
  return map_intern(&reader->by_address, (Key){address}, &reader->addresses, id, address);
}

int branches_read(BranchReader *reader, Builder *builder, uint32_t row, Bytes entries) {
  reader->branches.count = 0;
  while (entries.left) {
    BranchRecord record = branch_parse(&entries);
    Branch branch = {.cycles = record.cycles, record.mispredicted, record.type};
    TRY(keep_address(reader, record.from, &branch.from));
    TRY(keep_address(reader, record.to, &branch.to));
    TRY(buffer_append(&reader->branches, &branch, sizeof branch));
  }
  return builder_set_branches(builder, row, &reader->branches);
}

static int settle_sample(const BranchReader *reader, Builder *builder, uint32_t row) {
  const Context *context = sample_context(builder->model, row);
  Region region = {.first = 1, .last = 0};
  for (uint32_t i = 0; i < branch_count(builder->model, row); i++) {
    Branch branch = branch_at(builder->model, row, i);
    TRY(frame_of_address(builder, context, reader->addresses.items[branch.from], &region, &branch.from));
    TRY(frame_of_address(builder, context, reader->addresses.items[branch.to], &region, &branch.to));
    memcpy(builder_reopen(builder, branches, row) + i * sizeof branch, &branch, sizeof branch);
  }
  return SQLITE_OK;
}

int branches_settle(const BranchReader *reader, Builder *builder, uint32_t first_row) {
  for (uint32_t row = first_row; reader->addresses.count && row < builder->model->samples.count; row++) {
    TRY(job_poll_at(builder->job, row));
    TRY(settle_sample(reader, builder, row));
  }
  return SQLITE_OK;
}

void branch_reader_free(BranchReader *reader) {
  array_free(&reader->addresses);
  map_free(&reader->by_address);
  array_free(&reader->branches);
}
