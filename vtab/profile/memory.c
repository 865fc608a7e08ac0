#include "vtab/profile/memory.h"

#include "vtab/base/file.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* perf ends the kernel's map with its main text, but start-up code, on every idle stack of CPU 0, lies beyond. */
enum { KERNEL_IMAGE_SLACK = 64 << 20 };

static void find_build_id(const Recording *recording, Binary *binary) {
  uint32_t listed = binary->build_id ? NO_ID : map_get(&recording->build_id_by_path, key_of_pointer(binary->path));
  if (listed != NO_ID) binary->build_id = recording->build_ids.items[listed].build_id;
}

static int mapping_intern(Memory *memory, Binary binary, Mapping mapping, uint32_t *id) {
  Profile *profile = memory->profile;
  find_build_id(&profile->recording, &binary);
  TRY(strings_intern(&profile->strings, binary.path, strlen(binary.path), &binary.printable_path));
  uintptr_t file[] = {(uintptr_t)binary.path, (uintptr_t)binary.build_id, (uintptr_t)binary.symbol, binary.kind,
                      binary.is_kernel};
  Key key = key_of_bytes(file, sizeof file);
  TRY(map_intern(&memory->binaries, key, &profile->binaries, &mapping.binary, binary));
  uint64_t place[] = {mapping.binary, mapping.start, mapping.end, mapping.offset};
  key = key_of_bytes(place, sizeof place);
  return map_intern(&memory->mappings, key, &profile->mappings, id, mapping);
}

static Mapping mapping_of(const TaskChange *change, uint64_t offset) {
  uint64_t end = change->size > UINT64_MAX - change->start ? UINT64_MAX : change->start + change->size;
  return (Mapping){.start = change->start, .end = end, .offset = offset};
}

static int place(Memory *memory, uint32_t *space, Binary binary, Mapping mapping) {
  uint32_t id;
  TRY(mapping_intern(memory, binary, mapping, &id));
  return space_map(&memory->spaces, space, mapping.start, mapping.end, id);
}

static bool is_anonymous(const char *path) {
  static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                         "[stack", "/SYSV",     "[anon:"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    if (text_starts_with(path, prefixes[i])) return true;
  }
  return false;
}

int memory_map_user(Memory *memory, uint32_t *space, const TaskChange *change) {
  Strings *strings = &memory->profile->strings;
  Binary binary = {.kind = BINARY_FILE, .path = change->name, .build_id = change->build_id};
  uint64_t offset = change->pgoff;
  if (change->kind == CHANGE_JIT_CODE) {
    binary.kind = BINARY_FUNCTION;
    binary.symbol = change->symbol;
  } else if (is_anonymous(change->name)) {
    binary.kind = BINARY_JIT;
    TRY(strings_format(strings, &binary.path, "/tmp/perf-%d.map", change->pid));
    offset = change->start;
  } else if (!strcmp(change->name, "[vdso]")) {
    binary.kind = BINARY_VDSO;
    offset = 0;
  }
  TRY(strings_format(strings, &binary.module, "%s", path_base_name(binary.path)));
  return place(memory, space, binary, mapping_of(change, offset));
}

bool change_maps_kernel(const TaskChange *change) {
  return change->mode == MODE_KERNEL && change->kind == CHANGE_MAP && text_starts_with(change->name, KERNEL_NAME);
}

/* The name ends with that of a symbol, and `pgoff` is where that was; 0 if the kernel hid it. */
int kernel_describe(Profile *profile, const TaskChange *change, Binary *kernel) {
  *kernel =
      (Binary){BINARY_KERNEL, true, .build_id = change->build_id,
               .reference = {change->name + strlen(KERNEL_NAME), change->pgoff}, .text_end = mapping_of(change, 0).end};
  TRY(strings_format(&profile->strings, &kernel->path, KERNEL_NAME));
  kernel->module = kernel->path;
  find_build_id(&profile->recording, kernel);
  return SQLITE_OK;
}

static int map_kernel_image(Memory *memory, const TaskChange *change) {
  Binary binary;
  TRY(kernel_describe(memory->profile, change, &binary));
  Mapping mapping = mapping_of(change, 0);
  if (mapping.start == mapping.end) mapping.end = UINT64_MAX;
  mapping.offset = mapping.start;
  memory->has_kernel = true;
  return mapping_intern(memory, binary, mapping, &memory->kernel);
}

/* perf calls the module in /lib/modules/snd-hda.ko.xz [snd_hda]. */
static int name_module(Strings *strings, const char *path, const char **module) {
  const char *base = path_base_name(path), *suffix = strstr(base, ".ko");
  if (!suffix) return strings_format(strings, module, "%s", base);
  char *name = sqlite3_mprintf("[%.*s]", (int)(suffix - base), base);
  if (!name) return SQLITE_NOMEM;
  for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
  int rc = strings_format(strings, module, "%s", name);
  sqlite3_free(name);
  return rc;
}

int memory_map_kernel(Memory *memory, const TaskChange *change) {
  if (text_starts_with(change->name, KERNEL_NAME)) return map_kernel_image(memory, change);
  Binary binary = {.kind = BINARY_MODULE, .is_kernel = true, .path = change->name, .build_id = change->build_id};
  if (change->kind == CHANGE_KERNEL_SYMBOL) {
    binary.kind = BINARY_FUNCTION;
    binary.symbol = change->name;
  }
  TRY(name_module(&memory->profile->strings, change->name, &binary.module));
  return place(memory, &memory->kernel_space, binary, mapping_of(change, 0));
}

static int find_in_kernel_image(Memory *memory, uint64_t address, Region *region) {
  if (!memory->has_kernel) TRY(map_kernel_image(memory, &(TaskChange){.name = KERNEL_NAME}));
  const Mapping *image = &memory->profile->mappings.items[memory->kernel];
  uint64_t last = image->end + MIN(UINT64_MAX - image->end, KERNEL_IMAGE_SLACK);
  if (address < image->start || address > last) return SQLITE_OK;
  *region = (Region){MAX(region->first, image->start), MIN(region->last, last), memory->kernel};
  return SQLITE_OK;
}

/* A jitdump's code has a space of its own, since runtimes map their memory again whenever they change its protection.
 * It may also name code in files, such as V8's builtins, but these have their own symbols and unwind data. */
static void find_jit_code(const Memory *memory, uint32_t jit_space, uint64_t address, Region *region) {
  const Profile *profile = memory->profile;
  const Binary *under =
      region->mapping == NO_ID ? NULL : &profile->binaries.items[profile->mappings.items[region->mapping].binary];
  if (under && under->kind != BINARY_JIT && !text_starts_with(under->path, "/memfd:")) return;
  Region code = space_find(&memory->spaces, jit_space, address);
  *region = (Region){MAX(region->first, code.first), MIN(region->last, code.last),
                     code.mapping == NO_ID ? region->mapping : code.mapping};
}

int memory_find(Memory *memory, const Context *context, CpuMode mode, uint64_t address, Region *region) {
  uint32_t space = mode == MODE_USER ? context->user_space : mode == MODE_KERNEL ? context->kernel_space : EMPTY_SPACE;
  *region = space_find(&memory->spaces, space, address);
  if (mode == MODE_USER && context->jit_space) find_jit_code(memory, context->jit_space, address, region);
  if (region->mapping == NO_ID && mode == MODE_KERNEL) TRY(find_in_kernel_image(memory, address, region));
  if (region->mapping != NO_ID) return SQLITE_OK;

  region->first = region->last = address;
  Binary nothing = {.kind = BINARY_NONE, .is_kernel = mode == MODE_KERNEL || mode == MODE_GUEST_KERNEL};
  Key key = {nothing.is_kernel, 0};
  region->mapping = map_get(&memory->mappings, key);
  if (region->mapping != NO_ID) return SQLITE_OK;
  TRY(strings_intern(&memory->profile->strings, "", 0, &nothing.path));
  TRY(strings_format(&memory->profile->strings, &nothing.module, UNKNOWN_NAME));
  TRY(mapping_intern(memory, nothing, (Mapping){0}, &region->mapping));
  return map_put(&memory->mappings, key, region->mapping);
}

void memory_free(Memory *memory) {
  array_free(&memory->spaces.nodes);
  map_free(&memory->binaries);
  map_free(&memory->mappings);
}
