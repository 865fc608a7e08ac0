/* What is mapped where: turns MMAP records into binaries and mappings, and addresses into mappings. */
#pragma once

#include "vtab/base/address_space.h"
#include "vtab/profile/profile.h"
#include "vtab/reader/task_change.h"

/* Start with only `profile` set. */
typedef struct {
  Profile *profile;
  Spaces spaces;
  uint32_t kernel_space; /* modules and BPF programs */
  bool has_kernel;
  uint32_t kernel; /* the kernel's own mapping, which lies under `kernel_space` */
  Map binaries, mappings;
} Memory;

int memory_map_user(Memory *memory, uint32_t *space, const TaskChange *change);
int memory_map_kernel(Memory *memory, const TaskChange *change);

bool change_maps_kernel(const TaskChange *change);
int kernel_describe(Profile *profile, const TaskChange *change, Binary *kernel);

/* Always gives a mapping: addresses outside all others get one of their own with an empty name. */
int memory_find(Memory *memory, const Context *context, CpuMode mode, uint64_t address, Region *region);

void memory_free(Memory *memory);
