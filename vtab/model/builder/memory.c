#include "vtab/model/builder/builder.h"

/* Binaries of different hosts are the same only if they have the same build id. Kernels are kept apart even then, since
 * a kernel's addresses change at every boot. */
int builder_find_binary(Builder *builder, Binary binary, uint32_t *id) {
  Model *model = builder->model;
  const Host *host = binary.build_id && !binary.is_kernel ? NULL : binary.host;
  uintptr_t identity[] = {(uintptr_t)binary.path,
                          (uintptr_t)binary.build_id,
                          (uintptr_t)binary.symbol,
                          binary.kind,
                          binary.is_kernel,
                          (uintptr_t)binary.list,
                          (uintptr_t)host,
                          binary.doubt,
                          (uintptr_t)binary.found_path,
                          (uintptr_t)binary.details,
                          binary.inherited_space};
  Key key = key_of_bytes(identity, sizeof identity);
  if ((*id = map_get(&builder->binaries, key)) != NO_ID) {
    model->binaries.items[*id].recorded_at = MIN(model->binaries.items[*id].recorded_at, binary.recorded_at);
    model->binaries.items[*id].has_jit_dump |= binary.has_jit_dump;
    return SQLITE_OK;
  }
  TRY(strings_intern(model->strings, binary.path, SIZE_MAX, &binary.printable_path));
  return map_intern(&builder->binaries, key, &model->binaries, id, binary);
}

static int find_mapping(Builder *builder, Binary binary, Mapping mapping, uint32_t *id) {
  TRY(builder_find_binary(builder, binary, &mapping.binary));
  uint64_t identity[] = {
      mapping.binary,         mapping.start,  mapping.end,   mapping.offset,
      mapping.protection,     mapping.device, mapping.inode, mapping.has_runtime ? mapping.perf_map : NO_ID,
      (uintptr_t)mapping.name};
  return map_intern(&builder->mappings, key_of_bytes(identity, sizeof identity), &builder->model->mappings, id,
                    mapping);
}

/* Puts the mapping into *space. Stacks are cached by their space's id, so equal spaces share an id where that is cheap
 * to detect: when the mapping is there already, since each file of a run repeats the mappings; and with `may_recur`,
 * when the same mapping was put into the same space before, as runs of one program often do. */
static int place(Builder *builder, uint32_t *space, uint32_t mapping_id, bool may_recur) {
  Spaces *spaces = &builder->model->spaces;
  const Mapping *mapping = &builder->model->mappings.items[mapping_id];
  Region there = space_find(spaces, *space, mapping->start);
  if (there.mapping == mapping_id && there.last >= mapping->end - 1) return SQLITE_OK;
  if (!may_recur) return space_map(spaces, space, mapping->start, mapping->end, mapping_id);
  Key key = {*space, mapping_id};
  uint32_t known = map_get(&builder->spaces, key);
  if (known != NO_ID) {
    *space = known;
    return SQLITE_OK;
  }
  spaces_freeze(spaces);
  TRY(space_map(spaces, space, mapping->start, mapping->end, mapping_id));
  spaces_freeze(spaces);
  return map_put(&builder->spaces, key, *space);
}

int builder_map(Builder *builder, Task task, MemoryLayer layer, Binary binary, Mapping mapping) {
  uint32_t id, upid;
  TRY(find_mapping(builder, binary, mapping, &id));
  if (layer == LAYER_KERNEL_IMAGE) {
    builder->model->runs.items[task.run].kernel_image = id;
    return SQLITE_OK;
  }
  bool may_recur = builder->model->runs.count > 1 && layer != LAYER_JIT;
  if (layer == LAYER_KERNEL_MODULES) return place(builder, &builder->runs.items[task.run].kernel_space, id, may_recur);
  TRY(builder_find_process(builder, task, &upid));
  ProcessMemory *memory = &builder->processes.items[upid];
  return place(builder, layer == LAYER_JIT ? &memory->jit_space : &memory->space, id, may_recur);
}

int builder_mark_lacking_mappings(Builder *builder, Task task) {
  uint32_t upid;
  TRY(builder_find_process(builder, task, &upid));
  builder->processes.items[upid].lacks_mappings = true;
  return SQLITE_OK;
}

static int find_unmapped(Builder *builder, bool is_kernel, uint32_t *mapping) {
  Key key = {is_kernel, 0};
  if ((*mapping = map_get(&builder->mappings, key)) != NO_ID) return SQLITE_OK;
  Binary nothing = {.kind = BINARY_NONE, .is_kernel = is_kernel};
  TRY(strings_intern(builder->model->strings, "", 0, &nothing.path));
  TRY(strings_format(builder->model->strings, &nothing.module, UNKNOWN_NAME));
  TRY(find_mapping(builder, nothing, (Mapping){0}, mapping));
  return map_put(&builder->mappings, key, *mapping);
}

int builder_locate(Builder *builder, const Context *context, CpuMode mode, uint64_t address, Region *region) {
  const Model *model = builder->model;
  *region = model_find(model, context, mode, address);
  if (region->mapping != NO_ID) return SQLITE_OK;
  uint32_t run = model->files.items[context->file].run;
  if (mode == MODE_KERNEL && model->runs.items[run].kernel_image == NO_ID) {
    TRY(builder_map(builder, (Task){run}, LAYER_KERNEL_IMAGE, builder->runs.items[run].kernel,
                    (Mapping){.end = UINT64_MAX}));
    *region = model_find(model, context, mode, address);
    return SQLITE_OK;
  }
  region->first = region->last = address;
  return find_unmapped(builder, mode == MODE_KERNEL || mode == MODE_GUEST_KERNEL, &region->mapping);
}
