#include "vtab/import/perf/mappings.h"

#include "vtab/base/file.h"

int mapper_add_build_ids(Mapper *mapper, const Recording *recording) {
  for (uint32_t i = 0, id; i < recording->build_ids.count; i++) {
    const FileBuildId *listed = &recording->build_ids.items[i];
    TRY(map_intern(&mapper->build_id_by_path, key_of_pointer(listed->path), &mapper->build_ids, &id, listed->build_id));
  }
  return SQLITE_OK;
}

void mapper_free(Mapper *mapper) {
  array_free(&mapper->build_ids);
  map_free(&mapper->build_id_by_path);
  runtimes_free(&mapper->runtimes);
  mapped_files_free(&mapper->files);
}

static const char *build_id_of(const Mapper *mapper, const Recording *recording, const char *path) {
  uint32_t id = map_get(&recording->build_id_by_path, key_of_pointer(path));
  if (id != NO_ID) return recording->build_ids.items[id].build_id;
  id = map_get(&mapper->build_id_by_path, key_of_pointer(path));
  return id == NO_ID ? NULL : mapper->build_ids.items[id];
}

static Mapping mapping_of(const TaskChange *change, uint64_t offset) {
  uint64_t end = change->size > UINT64_MAX - change->start ? UINT64_MAX : change->start + change->size;
  return (Mapping){change->start, end, offset, .protection = change->protection, change->device, change->inode};
}

bool change_maps_kernel(const TaskChange *change) {
  return change->mode == MODE_KERNEL && change->kind == CHANGE_MAP && text_starts_with(change->name, KERNEL_NAME);
}

/* The kernel's mapping is named like "[kernel.kallsyms]_text". Its `pgoff` is the address of that last symbol, or 0 if
 * the kernel hid its addresses. */
int host_describe(const Mapper *mapper, const Recording *recording, const TaskChange *kernel, Host *host) {
  const char *path;
  TRY(strings_intern(recording->strings, KERNEL_NAME, SIZE_MAX, &path));
  const HeaderFacts *facts = &recording_described_by(recording)->facts;
  *host = (Host){facts->hostname,
                 facts->release,
                 kernel->build_id ? kernel->build_id : build_id_of(mapper, recording, path),
                 kernel->name ? kernel->name + strlen(KERNEL_NAME) : "",
                 kernel->pgoff,
                 mapping_of(kernel, 0).end};
  if (!recording->input->is_directory) return SQLITE_OK;
  char *list = sqlite3_mprintf("%s/kcore_dir/kallsyms", recording->input->path);
  int rc = list ? strings_intern_path(recording->strings, list, SIZE_MAX, &host->kallsyms) : SQLITE_NOMEM;
  sqlite3_free(list);
  return rc;
}

/* Adds what the run and the file know of a binary. */
static int complete(Mapper *mapper, Recording *recording, Binary *binary) {
  binary->host = mapper->host;
  binary->recorded_at = recording->input->status.st_mtime;
  if (!binary->build_id) binary->build_id = build_id_of(mapper, recording, binary->path);
  Embedded *embedded = &recording->embedded;
  uint32_t id = map_get(&embedded->file_by_path, key_of_pointer(binary->path));
  if (id == NO_ID) return SQLITE_OK;
  EmbeddedFile *file = &embedded->files.items[id];
  SymbolList list = {file->kind, file->end_symbol - file->first_symbol, file->first_address, file->first_offset,
                     embedded->symbols.items + file->first_symbol};
  if (!file->kept) TRY(builder_keep_symbols(mapper->builder, list, &file->kept));
  binary->list = file->kept;
  return SQLITE_OK;
}

static int describe_kernel(Mapper *mapper, Recording *recording, Binary *kernel) {
  *kernel = (Binary){BINARY_KERNEL, true, .build_id = mapper->host->kernel_build_id};
  TRY(strings_intern(recording->strings, KERNEL_NAME, SIZE_MAX, &kernel->path));
  kernel->module = kernel->path;
  return complete(mapper, recording, kernel);
}

int mapper_begin_run(Mapper *mapper, Recording *recording, const TaskChange *kernel, bool follows_tasks) {
  Host host;
  Binary image;
  TRY(host_describe(mapper, recording, kernel, &host));
  TRY(builder_keep_host(mapper->builder, host, &mapper->host));
  TRY(describe_kernel(mapper, recording, &image));
  return builder_add_run(mapper->builder, (Run){mapper->host, .follows_tasks = follows_tasks}, image, &mapper->run);
}

static int map_file(Mapper *mapper, const Recording *recording, const TaskChange *change, MappedPart whole) {
  TRY(mapped_files_resolve(&mapper->files, recording, change, whole));
  for (uint32_t i = 0; i < mapper->files.parts.count; i++) {
    const MappedPart *part = &mapper->files.parts.items[i];
    TRY(runtimes_map_file(&mapper->runtimes, change, part->binary, part->mapping));
  }
  return SQLITE_OK;
}

static int map_user(Mapper *mapper, Recording *recording, const TaskChange *change) {
  Binary binary = {.kind = BINARY_FILE, .path = change->name, .build_id = change->build_id};
  Mapping mapping = mapping_of(change, change->pgoff);
  if (change->kind != CHANGE_JIT_CODE) TRY(strings_intern(recording->strings, change->name, SIZE_MAX, &mapping.name));
  if (change->kind == CHANGE_JIT_CODE) {
    binary.kind = BINARY_FUNCTION;
    binary.symbol = change->symbol;
    binary.details = change->details;
  } else if (change_maps_memory(change)) {
    return runtimes_map_memory(&mapper->runtimes, change, mapping);
  } else if (!strcmp(change->name, "[vdso]")) {
    binary.kind = BINARY_VDSO;
    mapping.offset = 0;
  }
  TRY(strings_intern(recording->strings, path_base_name(binary.path), SIZE_MAX, &binary.module));
  TRY(complete(mapper, recording, &binary));
  if (change->kind != CHANGE_JIT_CODE) return map_file(mapper, recording, change, (MappedPart){binary, mapping});
  return builder_map(mapper->builder, (Task){mapper->run, change->pid}, LAYER_JIT, binary, mapping);
}

static int map_kernel_image(Mapper *mapper, Recording *recording, const TaskChange *change) {
  Binary binary;
  TRY(describe_kernel(mapper, recording, &binary));
  Mapping mapping = mapping_of(change, change->start);
  if (mapping.start == mapping.end) mapping.end = UINT64_MAX;
  return builder_map(mapper->builder, (Task){mapper->run}, LAYER_KERNEL_IMAGE, binary, mapping);
}

static int map_module(Mapper *mapper, Recording *recording, const TaskChange *change) {
  Binary binary = {.kind = BINARY_MODULE, .is_kernel = true, .path = change->name, .build_id = change->build_id};
  if (change->kind == CHANGE_KERNEL_SYMBOL) {
    binary.kind = BINARY_FUNCTION;
    binary.symbol = change->name;
  }
  TRY(kernel_module_name(recording->strings, change->name, &binary.module));
  TRY(complete(mapper, recording, &binary));
  return builder_map(mapper->builder, (Task){mapper->run}, LAYER_KERNEL_MODULES, binary, mapping_of(change, 0));
}

int mapper_apply(Mapper *mapper, Recording *recording, const TaskChange *change) {
  if (change->mode == MODE_GUEST_KERNEL || change->mode == MODE_GUEST_USER) return SQLITE_OK;
  if (change->ends_list_early) TRY(builder_mark_lacking_mappings(mapper->builder, (Task){mapper->run, change->pid}));
  if (change->mode != MODE_KERNEL) return map_user(mapper, recording, change);
  return (text_starts_with(change->name, KERNEL_NAME) ? map_kernel_image : map_module)(mapper, recording, change);
}
