#include "vtab/import/perf/branches.h"

#include "vtab/import/perf/format/sample.h"
#include "vtab/model/branches.h"

/* A branch does not say which mode its addresses belong to. `region` is that of the address before. */
static int frame_of_address(Builder *builder, const Context *context, uint64_t address, Region *region,
                            uint32_t *frame) {
  const Model *model = builder->model;
  if (address < region->first || address > region->last) {
    TRY(builder_locate(builder, context, MODE_USER, address, region));
    bool is_unmapped = model->binaries.items[model->mappings.items[region->mapping].binary].kind == BINARY_NONE;
    if (is_unmapped && address >> 63) TRY(builder_locate(builder, context, MODE_KERNEL, address, region));
  }
  return builder_find_frame(builder, region->mapping, address, frame);
}

int branches_read(Builder *builder, uint32_t row, Bytes entries, Buffer *scratch) {
  const Context *context = sample_context(builder->model, row);
  Region region = {.first = 1, .last = 0};
  scratch->count = 0;
  while (entries.left) {
    BranchRecord record = branch_parse(&entries);
    Branch branch = {.cycles = record.cycles, record.mispredicted, record.type};
    TRY(frame_of_address(builder, context, record.from, &region, &branch.from));
    TRY(frame_of_address(builder, context, record.to, &region, &branch.to));
    TRY(buffer_append(scratch, &branch, sizeof branch));
  }
  return builder_set_branches(builder, row, scratch);
}
