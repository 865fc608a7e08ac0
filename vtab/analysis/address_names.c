#include "vtab/analysis/address_names.h"

#include "vtab/binary/demangle.h"

/* The search from a variable to its binary's code crosses at most MOST_REGIONS_BETWEEN regions. RECENT_COUNT of its
 * results are cached. */
enum { MOST_REGIONS_BETWEEN = 256, RECENT_COUNT = 1024 };

/* Where a binary was loaded, as worked out from one mapping of its code. The bias is added to the binary's own
 * addresses. */
typedef struct Placement {
  uint64_t bias;
  bool is_known, has_bias;
} Placement;

/* The nearest mappings of a file's code, at or below a region and above it. */
typedef struct Neighbours {
  uint64_t region_start;
  uint32_t space;
  uint32_t code[2]; /* or NO_ID */
} Neighbours;

typedef struct {
  AddressNames *names;
  const Model *model;
  const SymbolSources *sources;
  const Context *context;
  uint64_t address;
  Cover cover;
} Lookup;

static const Mapping *mapping_of(const Lookup *lookup, uint32_t id) {
  return id == NO_ID ? NULL : &lookup->model->mappings.items[id];
}

static const Binary *binary_of(const Lookup *lookup, const Mapping *mapping) {
  return &lookup->model->binaries.items[mapping->binary];
}

static int find_image(Lookup *lookup, uint32_t binary, Image **image) {
  Image **kept = &lookup->names->images[binary];
  if (!*kept)
    TRY(lookup->sources ? image_load(lookup->sources, &lookup->model->binaries.items[binary], kept) : NEEDS_SOURCES);
  *image = *kept;
  return SQLITE_OK;
}

static int find_in_code(Lookup *lookup, const Mapping *mapping) {
  const Binary *binary = binary_of(lookup, mapping);
  if (binary->kind == BINARY_FUNCTION) {
    lookup->cover = (Cover){binary->symbol, lookup->address - mapping->start, .is_of_runtime = true};
    return SQLITE_OK;
  }
  Image *image;
  TRY(find_image(lookup, mapping->binary, &image));
  return image_find_in_mapping(image, mapping, lookup->address, &lookup->cover);
}

/* A symbol that the process's own perf map lacks may be in the map of the ancestor from which it inherited the
 * memory. */
static int find_in_perf_maps(Lookup *lookup, const Mapping *mapping) {
  for (int generation = 0; generation < MOST_PERF_MAP_GENERATIONS; generation++) {
    if (!mapping || !mapping->has_runtime || lookup->cover.name) break;
    Image *image;
    TRY(find_image(lookup, mapping->perf_map, &image));
    lookup->cover = image_find_in_perf_map(image, lookup->address);
    uint32_t inherited = lookup->model->binaries.items[mapping->perf_map].inherited_space;
    mapping = mapping_of(lookup, space_find(&lookup->model->spaces, inherited, lookup->address).mapping);
  }
  return SQLITE_OK;
}

/* Old records have neither a protection nor an inode, and such a mapping is taken to be code. */
static bool may_be_file_code(const Lookup *lookup, const Mapping *mapping) {
  BinaryKind kind = mapping ? binary_of(lookup, mapping)->kind : BINARY_NONE;
  return (kind == BINARY_FILE || kind == BINARY_VDSO) &&
         (mapping->protection ? mapping->protection & PROTECTION_EXECUTE : !mapping->inode);
}

static uint32_t nearest_code(const Lookup *lookup, Region region, bool is_above) {
  for (int step = 0; step < MOST_REGIONS_BETWEEN; step++) {
    if ((step || !is_above) && may_be_file_code(lookup, mapping_of(lookup, region.mapping))) return region.mapping;
    if (is_above ? region.last == UINT64_MAX : !region.first) break;
    region =
        space_find(&lookup->model->spaces, lookup->context->user_space, is_above ? region.last + 1 : region.first - 1);
  }
  return NO_ID;
}

static Neighbours neighbours_of(Lookup *lookup, Region region) {
  uint32_t space = lookup->context->user_space;
  Neighbours *recent = &lookup->names->recent[(hash_mix(region.first + space) >> 32) % RECENT_COUNT];
  if (recent->space != space || recent->region_start != region.first)
    *recent =
        (Neighbours){region.first, space, {nearest_code(lookup, region, false), nearest_code(lookup, region, true)}};
  return *recent;
}

/* Looks for a variable in the binary of a nearby mapping of code. `there` is the mapping at the address itself, or
 * NULL. Unmappings are never recorded, so the binary is taken to be gone if `there` is another file, or is anonymous
 * memory outside the binary's .bss. */
static int find_beside_code(Lookup *lookup, uint32_t code_id, const Mapping *there) {
  const Mapping *code = mapping_of(lookup, code_id);
  const Binary *other = there ? binary_of(lookup, there) : NULL;
  bool is_anonymous = other && (other->kind == BINARY_NONE || other->kind == BINARY_JIT);
  if (!code || (other && !is_anonymous && other->path != binary_of(lookup, code)->path)) return SQLITE_OK;
  Image *image;
  TRY(find_image(lookup, code->binary, &image));
  Placement *placement = &lookup->names->placements[code_id];
  if (!placement->is_known) placement->has_bias = elf_load_bias(&image->resolver.files, code, &placement->bias);
  placement->is_known = true;
  if (!placement->has_bias) return SQLITE_OK;
  uint64_t own_address = lookup->address - placement->bias;
  Cover cover = image_find_variable(image, own_address);
  if (cover.name && !(is_anonymous && elf_pair_has_bytes_at(&image->resolver.files, own_address)))
    lookup->cover = cover;
  return SQLITE_OK;
}

/* A variable is found through the mapping of its binary's code, because the mappings of data are of little use: perf
 * records them only on request, .bss is in no file, and one page of a file may be mapped for several segments. */
static int find_variable(Lookup *lookup) {
  if (lookup->context->user_space == EMPTY_SPACE) return SQLITE_OK;
  Region region = space_find(&lookup->model->spaces, lookup->context->user_space, lookup->address);
  Neighbours neighbours = neighbours_of(lookup, region);
  for (size_t i = 0; i < COUNT_OF(neighbours.code) && !lookup->cover.name; i++)
    TRY(find_beside_code(lookup, neighbours.code[i], mapping_of(lookup, region.mapping)));
  return SQLITE_OK;
}

/* Bytecode is mapped as data, and simpleperf gives a JIT's code a protection of its own. */
static bool holds_runtime_code(const Lookup *lookup, const Mapping *mapping) {
  enum { SIMPLEPERF_JIT_PROTECTION = 0x4000 };
  const Binary *binary = binary_of(lookup, mapping);
  return binary->kind == BINARY_FUNCTION ||
         (binary->list && (binary->list->kind == LISTED_DEX || mapping->protection & SIMPLEPERF_JIT_PROTECTION));
}

static int find_in_process(Lookup *lookup, const Mapping *mapping) {
  TRY(find_in_perf_maps(lookup, mapping));
  bool is_code = may_be_file_code(lookup, mapping) || (mapping && holds_runtime_code(lookup, mapping));
  if (is_code && !lookup->cover.name) TRY(find_in_code(lookup, mapping));
  return lookup->cover.name ? SQLITE_OK : find_variable(lookup);
}

static int find_in_kernel(Lookup *lookup, const Mapping *image) {
  const Model *model = lookup->model;
  const Mapping *mapping = mapping_of(lookup, model_find(model, lookup->context, MODE_KERNEL, lookup->address).mapping);
  const Binary *binary = binary_of(lookup, mapping ? mapping : image);
  if (!binary->host) return SQLITE_OK;
  if (mapping && binary->kind == BINARY_FUNCTION) return find_in_code(lookup, mapping);
  const Kernel *kernel = kernel_names_of(&lookup->names->kernels, binary->host);
  if (!kernel) {
    if (!lookup->sources) return NEEDS_SOURCES;
    TRY(kernel_names_read(&lookup->names->kernels, model, lookup->sources, binary->host));
    kernel = kernel_names_of(&lookup->names->kernels, binary->host);
  }
  bool is_listed = kernel_find(kernel, mapping, binary, lookup->address, &lookup->cover);
  return is_listed || !mapping ? SQLITE_OK : find_in_code(lookup, mapping);
}

/* A 64-bit kernel owns the upper half of the addresses, and a 32-bit kernel all those from the start of its code. */
static int find_cover(Lookup *lookup) {
  const Model *model = lookup->model;
  const Mapping *mapping = mapping_of(lookup, model_find(model, lookup->context, MODE_USER, lookup->address).mapping);
  const Mapping *image =
      mapping_of(lookup, model->runs.items[model->files.items[lookup->context->file].run].kernel_image);
  bool is_in_kernel = !mapping && image && (lookup->address >> 63 || (image->start && lookup->address >= image->start));
  if (is_in_kernel) TRY(find_in_kernel(lookup, image));
  return lookup->cover.name || lookup->address >> 63 ? SQLITE_OK : find_in_process(lookup, mapping);
}

static bool may_be_mangled(const char *name) { return name[0] == '_' && name[1] >= 'A' && name[1] <= 'Z'; }

static int show_name(const Lookup *lookup, const char **name) {
  AddressNames *names = lookup->names;
  const Cover *cover = &lookup->cover;
  uint32_t id = map_get(&names->shown_by_symbol, key_of_pointer(cover->name));
  if (id == NO_ID) {
    if (!lookup->sources && may_be_mangled(cover->name)) return NEEDS_SOURCES;
    TRY((cover->is_of_runtime ? demangle_jit : demangle)(cover->name, &names->text));
    const char *text = (const char *)names->text.items;
    TRY(strings_intern(lookup->model->strings, text, cover->has_parameters ? size_without_parameters(text) : SIZE_MAX,
                       name));
    TRY(map_intern(&names->shown_by_symbol, key_of_pointer(cover->name), &names->shown, &id, *name));
  }
  *name = names->shown.items[id];
  return SQLITE_OK;
}

static int prepare(AddressNames *names, const Model *model) {
  if (!names->images) names->images = items_new_filled(model->binaries.count, sizeof(Image *), 0);
  if (names->images) names->image_count = model->binaries.count;
  if (!names->placements) names->placements = items_new_filled(model->mappings.count, sizeof(Placement), 0);
  if (!names->recent) names->recent = items_new_filled(RECENT_COUNT, sizeof(Neighbours), 0);
  return names->images && names->placements && names->recent ? SQLITE_OK : SQLITE_NOMEM;
}

int address_name_find(AddressNames *names, const Model *model, const SymbolSources *sources, uint32_t sample,
                      uint64_t address, AddressName *name) {
  *name = (AddressName){0};
  if (sample_is_of_guest(model, sample)) return SQLITE_OK;
  TRY(prepare(names, model));
  Lookup lookup = {names, model, sources, sample_context(model, sample), address};
  TRY(find_cover(&lookup));
  if (!lookup.cover.name) return SQLITE_OK;
  *name = (AddressName){NULL, lookup.cover.offset, lookup.cover.is_variable};
  return show_name(&lookup, &name->name);
}

void address_names_free(AddressNames *names) {
  for (uint32_t i = 0; i < names->image_count; i++) image_free(names->images[i]);
  sqlite3_free(names->images);
  sqlite3_free(names->placements);
  sqlite3_free(names->recent);
  kernel_names_free(&names->kernels);
  array_free(&names->shown);
  map_free(&names->shown_by_symbol);
  array_free(&names->text);
  *names = (AddressNames){0};
}
