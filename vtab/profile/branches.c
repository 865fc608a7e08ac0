#include "vtab/profile/branches.h"

#include "vtab/reader/sample.h"

/* A branch does not say which mode its addresses belong to. `region` is that of the address before. */
static int frame_of_address(CallsiteBuilder *builder, const Context *context, uint64_t address, Region *region,
                            uint32_t *frame) {
  const Profile *profile = builder->memory->profile;
  if (address < region->first || address > region->last) {
    TRY(memory_find(builder->memory, context, MODE_USER, address, region));
    bool is_unmapped = profile->binaries.items[profile->mappings.items[region->mapping].binary].kind == BINARY_NONE;
    if (is_unmapped && address >> 63) TRY(memory_find(builder->memory, context, MODE_KERNEL, address, region));
  }
  return frame_intern(builder, region->mapping, address, frame);
}

int branches_store(CallsiteBuilder *builder, uint32_t sample, Bytes entries, Buffer *scratch) {
  Profile *profile = builder->memory->profile;
  const Context *context = sample_context(profile, sample);
  Region region = {.first = 1, .last = 0};
  scratch->count = 0;
  while (entries.left) {
    BranchRecord record = branch_parse(&entries);
    Branch branch = {.cycles = record.cycles, record.mispredicted, record.type};
    TRY(frame_of_address(builder, context, record.from, &region, &branch.from));
    TRY(frame_of_address(builder, context, record.to, &region, &branch.to));
    TRY(buffer_append(scratch, &branch, sizeof branch));
  }
  return payloads_put(&profile->samples.branches, profile->samples.count, sample,
                      (Bytes){scratch->items, scratch->count});
}

const char *branch_type_name(uint8_t type) {
  static const char *const names[] = {NULL,     "COND",    "UNCOND", "IND",        "CALL",       "IND_CALL",
                                      "RET",    "SYSCALL", "SYSRET", "COND_CALL",  "COND_RET",   "ERET",
                                      "IRQ",    "SERROR",  "NO_TX",  "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
                                      "ARCH_1", "ARCH_2",  "ARCH_3", "ARCH_4",     "ARCH_5"};
  return type < COUNT_OF(names) ? names[type] : NULL;
}
