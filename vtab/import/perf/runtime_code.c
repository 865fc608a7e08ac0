#include "vtab/import/perf/runtime_code.h"

#include "vtab/base/file.h"
#include "vtab/binary/jit_dump.h"

/* What is known of a process since its last exec. */
typedef struct Runtime {
  uint32_t upid;
  int32_t pid;
  uint32_t inherited_space; /* its parent's address space at the fork, if a runtime had code there */
  bool has_code, has_dump;
  Mover mover;
} Runtime;

/* The pointer is valid until the next call. */
static int find_runtime(Runtimes *runtimes, int32_t pid, Runtime **runtime) {
  uint32_t upid, id;
  TRY(builder_find_process(runtimes->builder, (Task){runtimes->run, pid}, &upid));
  TRY(map_intern(&runtimes->process_by_upid, (Key){upid}, &runtimes->processes, &id, (Runtime){upid, pid}));
  *runtime = &runtimes->processes.items[id];
  (*runtime)->has_dump |= map_get(&runtimes->has_dump, key_of_pid(pid)) != NO_ID;
  return SQLITE_OK;
}

static const Mapping *mapping_at(const Runtimes *runtimes, const Runtime *runtime, uint64_t address, Region *region) {
  const Model *model = runtimes->builder->model;
  *region = space_find(&model->spaces, builder_space_of(runtimes->builder, runtime->upid), address);
  return region->mapping == NO_ID ? NULL : &model->mappings.items[region->mapping];
}

static const Binary *binary_of(const Runtimes *runtimes, const Mapping *mapping) {
  return &runtimes->builder->model->binaries.items[mapping->binary];
}

static int place(Runtimes *runtimes, const Runtime *runtime, Binary binary, Mapping mapping) {
  return builder_map(runtimes->builder, (Task){runtimes->run, runtime->pid}, LAYER_PROCESS, binary, mapping);
}

/* ---- Perf maps */

static int describe_map(const Runtimes *runtimes, const Runtime *runtime, Binary *map) {
  Strings *strings = runtimes->builder->model->strings;
  *map = (Binary){BINARY_JIT, .host = runtimes->host, .inherited_space = runtime->inherited_space,
                  .has_jit_dump = runtime->has_dump};
  TRY(strings_format(strings, &map->path, "/tmp/perf-%d.map", runtime->pid));
  return strings_intern(strings, path_base_name(map->path), SIZE_MAX, &map->module);
}

static int look_for_map(Runtimes *runtimes, const Runtime *runtime, bool *has_map) {
  Key key = key_of_pid(runtime->pid);
  if (map_get(&runtimes->has_map, key) == NO_ID) {
    char path[32];
    int fd;
    bool is_local;
    TRY(sources_open(runtimes->sources, sqlite3_snprintf(sizeof path, path, "/tmp/perf-%d.map", runtime->pid), &fd,
                     &is_local));
    bool is_there = fd >= 0;
    file_close(&fd);
    TRY(map_put(&runtimes->has_map, key, is_there));
  }
  *has_map = map_get(&runtimes->has_map, key);
  return SQLITE_OK;
}

/* Maps code that the process's perf map and jitdump may name. `binary` is the file behind it, or NULL if there is
 * none. */
static int place_for_runtime(Runtimes *runtimes, Runtime *runtime, const Binary *binary, Mapping mapping) {
  Binary map;
  TRY(describe_map(runtimes, runtime, &map));
  Binary own = binary ? *binary : map; /* a copy, since adding a binary may move the others */
  TRY(builder_find_binary(runtimes->builder, map, &mapping.perf_map));
  mapping.has_runtime = runtime->has_code = true;
  if (!binary) mapping.offset = mapping.start;
  return place(runtimes, runtime, own, mapping);
}

static int place_moved(Runtimes *runtimes, Runtime *runtime, Mapping code) {
  return place_for_runtime(runtimes, runtime, binary_of(runtimes, &code), code);
}

/* ---- Forks */

/* Maps the inherited code again, so that the child's own perf map is asked before its parent's. */
static int take_over_code(Runtimes *runtimes, Runtime *child) {
  Region region = {0};
  for (uint64_t address = 0; region.last != UINT64_MAX; address = region.last + 1) {
    const Mapping *mapping = mapping_at(runtimes, child, address, &region);
    if (!mapping || !mapping->has_runtime) continue;
    const Binary *binary = binary_of(runtimes, mapping);
    TRY(place_for_runtime(runtimes, child, binary->kind == BINARY_JIT ? NULL : binary,
                          mapping_between(*mapping, address, region.last + 1)));
  }
  return SQLITE_OK;
}

static int follow_fork(Runtimes *runtimes, const TaskChange *change) {
  Runtime *parent, *child;
  bool has_map;
  TRY(find_runtime(runtimes, change->parent_pid, &parent));
  Runtime copy = *parent;
  TRY(find_runtime(runtimes, change->pid, &child));
  *child = (Runtime){child->upid, child->pid, EMPTY_SPACE, copy.has_code, copy.has_dump, copy.mover};
  if (!child->has_code) return SQLITE_OK;
  child->inherited_space = builder_keep_space(runtimes->builder, child->upid);
  TRY(look_for_map(runtimes, child, &has_map));
  return has_map ? take_over_code(runtimes, child) : SQLITE_OK;
}

/* Detects a fork from before the recording. Addresses are random, so a process that has code exactly where its parent
 * has some was forked without an exec. */
static void find_earlier_fork(Runtimes *runtimes, Runtime *child, const Mapping *memory) {
  uint32_t id =
      map_get(&runtimes->process_by_upid, (Key){runtimes->builder->model->processes.items[child->upid].parent_upid});
  if (id == NO_ID || child->inherited_space != EMPTY_SPACE) return;
  const Runtime *parent = &runtimes->processes.items[id];
  Region region;
  const Mapping *same = mapping_at(runtimes, parent, memory->start, &region);
  if (parent != child && parent->mover.program == child->mover.program && same && same->has_runtime &&
      same->end == memory->end)
    child->inherited_space = builder_keep_space(runtimes->builder, parent->upid);
}

int runtimes_follow(Runtimes *runtimes, const TaskChange *change) {
  if (change->kind == CHANGE_FORK)
    return change->synthesized || change->pid != change->tid ? SQLITE_OK : follow_fork(runtimes, change);
  Runtime *runtime;
  TRY(find_runtime(runtimes, change->pid, &runtime));
  *runtime = (Runtime){runtime->upid, runtime->pid};
  return SQLITE_OK;
}

/* ---- Mappings */

void runtimes_begin(Runtimes *runtimes, Builder *builder, const SymbolSources *sources, uint32_t run) {
  *runtimes = (Runtimes){builder, sources, run, builder->model->runs.items[run].host, {builder->model, sources}};
}

int runtimes_foresee(Runtimes *runtimes, const TaskChange *change) {
  bool maps_dump = change->kind == CHANGE_MAP && path_is_jit_dump(change->name);
  return maps_dump ? map_put(&runtimes->has_dump, key_of_pid(change->pid), true) : SQLITE_OK;
}

bool change_maps_memory(const TaskChange *change) {
  static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                         "[stack", "/SYSV",     "[anon:",         "[anon_shmem:"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    if (text_starts_with(change->name, prefixes[i])) return true;
  }
  return change->has_huge_pages && !change->build_id;
}

/* Data that replaces a runtime's code can still be named by the runtime. A runtime makes code writable while it adds to
 * it, and that code may be on a stack meanwhile. */
static int map_data(Runtimes *runtimes, Runtime *runtime, const char *name, Mapping mapping) {
  Binary data = {BINARY_NONE, .path = name, .host = runtimes->host};
  Region region;
  const Mapping *old = mapping_at(runtimes, runtime, mapping.start, &region);
  TRY(strings_intern(runtimes->builder->model->strings, *name == '[' ? name : path_base_name(name), SIZE_MAX,
                     &data.module));
  mapping.offset = 0;
  return old && old->has_runtime ? place_for_runtime(runtimes, runtime, &data, mapping)
                                 : place(runtimes, runtime, data, mapping);
}

int runtimes_map_memory(Runtimes *runtimes, const TaskChange *change, Mapping mapping) {
  Runtime *runtime;
  Mapping code;
  TRY(find_runtime(runtimes, change->pid, &runtime));
  TRY(moved_code_find(&runtimes->moved, &runtime->mover, builder_space_of(runtimes->builder, runtime->upid), &mapping,
                      change->is_data, &code));
  if (change->is_data) return map_data(runtimes, runtime, change->name, mapping);
  if (!mapping_is_empty(&code)) return place_moved(runtimes, runtime, code);
  if (change_predates_recording(change)) find_earlier_fork(runtimes, runtime, &mapping);
  return place_for_runtime(runtimes, runtime, NULL, mapping);
}

static int holds_runtime_code(Runtimes *runtimes, const Runtime *runtime, const Binary *binary, const Mapping *mapping,
                              bool *holds) {
  bool has_map;
  FilePart part;
  *holds = path_is_runtime_image(binary->path) || path_is_memory_file(binary->path);
  TRY(look_for_map(runtimes, runtime, &has_map));
  if (!has_map && !runtime->has_dump) return SQLITE_OK;
  TRY(file_parts_find(&runtimes->moved.parts, runtimes->sources, binary, mapping, &part));
  /* Some runtimes map a temporary file twice instead of a memfd. */
  bool is_temporary = text_ends_with(binary->path, DELETED_MARK) && !binary->build_id &&
                      !strstr(binary->module, ".so") && runtime->mover.program &&
                      binary->path != runtime->mover.program;
  *holds = part == PART_UNKNOWN ? *holds || is_temporary : part == PART_FOREIGN;
  return SQLITE_OK;
}

static int map_elf_code(Runtimes *runtimes, Runtime *runtime, const TaskChange *change, Binary binary,
                        Mapping mapping) {
  Mapping code;
  TRY(place(runtimes, runtime, binary, mapping));
  TRY(moved_code_note_file(&runtimes->moved, &runtime->mover, builder_space_of(runtimes->builder, runtime->upid),
                           mapping.start, change_predates_recording(change), &code));
  return mapping_is_empty(&code) ? SQLITE_OK : place_moved(runtimes, runtime, code);
}

static int map_code_file(Runtimes *runtimes, Runtime *runtime, const TaskChange *change, Binary binary,
                         Mapping mapping) {
  bool holds, has_map;
  TRY(holds_runtime_code(runtimes, runtime, &binary, &mapping, &holds));
  if (!holds) return map_elf_code(runtimes, runtime, change, binary, mapping);
  TRY(look_for_map(runtimes, runtime, &has_map));
  if (change_predates_recording(change)) find_earlier_fork(runtimes, runtime, &mapping);
  bool is_memory = has_map && path_is_memory_file(binary.path) && !binary.build_id && !binary.list;
  return place_for_runtime(runtimes, runtime, is_memory ? NULL : &binary, mapping);
}

int runtimes_map_file(Runtimes *runtimes, const TaskChange *change, Binary binary, Mapping mapping) {
  Runtime *runtime;
  TRY(find_runtime(runtimes, change->pid, &runtime));
  bool is_dump = path_is_jit_dump(binary.path);
  return binary.kind != BINARY_FILE || change->is_data || is_dump
             ? place(runtimes, runtime, binary, mapping)
             : map_code_file(runtimes, runtime, change, binary, mapping);
}

void runtimes_free(Runtimes *runtimes) {
  array_free(&runtimes->processes);
  map_free(&runtimes->process_by_upid);
  map_free(&runtimes->has_map);
  map_free(&runtimes->has_dump);
  moved_code_free(&runtimes->moved);
}
