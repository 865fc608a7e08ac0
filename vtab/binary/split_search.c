#include "vtab/binary/split_search.h"

#include <dwarf.h>

#include "vtab/base/file.h"
#include "vtab/binary/dwarf_bytes.h"

typedef struct {
  const char *root, *path; /* `path` may be NULL */
} Place;

/* Where the binary and its debug data are, or would be. */
static Place place_of_program(const SplitSearch *search, int index) {
  const char *symfs = search->sources->symfs, *recorded = search->program->recorded_path;
  const Place places[PLACE_COUNT] = {{symfs, symfs ? recorded : NULL},
                                     {symfs, symfs ? strrchr(recorded, '/') : NULL},
                                     {"", recorded},
                                     {"", search->program->file.path},
                                     {"/usr/lib/debug", recorded}};
  bool is_repeated = index == 3 && places[index].path && !strcmp(places[index].path, recorded);
  return is_repeated ? (Place){0} : places[index];
}

static int keep_fault(const SplitSearch *search, FileNote *fault, const char *path, Problem problem) {
  if (fault->path || problem == PROBLEM_MISSING) return SQLITE_OK;
  fault->problem = problem;
  return strings_intern(search->sources->strings, path, SIZE_MAX, &fault->path);
}

/* Takes over `path`, which is NULL when out of memory. */
static int open_file(const SplitSearch *search, SplitFile *split, char *path, FileNote *fault) {
  if (!path) return SQLITE_NOMEM;
  Problem problem;
  if (elf_file_open(&split->file, path, &problem, search->sources->job)) {
    split->file.path = path;
    return SQLITE_OK;
  }
  int rc = keep_fault(search, fault, path, problem);
  sqlite3_free(path);
  return rc;
}

static int open_packages(SplitSearch *search) {
  search->has_sought_packages = true;
  for (int i = 0; i < PLACE_COUNT; i++) {
    Place place = place_of_program(search, i);
    if (!place.path) continue;
    SplitFile *package = &search->packages[search->package_count];
    size_t size = strlen(place.path) - (text_ends_with(place.path, ".debug") ? strlen(".debug") : 0);
    TRY(open_file(search, package, sqlite3_mprintf("%s%.*s.dwp", place.root, (int)size, place.path),
                  &search->package_fault));
    search->package_count += package->file.elf != NULL;
  }
  return SQLITE_OK;
}

static int try_file(SplitSearch *search, SplitFile *split, uint64_t id) {
  Problem problem;
  if (search->unit.dwarf || !split->file.elf) return SQLITE_OK;
  TRY(split_file_find(search->sources, split, id, &search->unit, &problem));
  if (search->unit.dwarf) search->path = split->file.path;
  return search->unit.dwarf ? SQLITE_OK : keep_fault(search, &search->fault, split->file.path, problem);
}

static int try_path(SplitSearch *search, uint64_t id, const char *root, const char *folder, size_t folder_size,
                    const char *name) {
  if (search->unit.dwarf) return SQLITE_OK;
  split_file_close(&search->single);
  char *path = sqlite3_mprintf("%s%.*s%s%s", root, (int)folder_size, folder, folder_size ? "/" : "", name);
  TRY(open_file(search, &search->single, path, &search->fault));
  return try_file(search, &search->single, id);
}

static int try_everywhere(SplitSearch *search, uint64_t id, const char *folder, const char *name) {
  if (!search->has_sought_packages) TRY(open_packages(search));
  search->fault = search->package_fault;
  for (uint32_t i = 0; i < search->package_count; i++) TRY(try_file(search, &search->packages[i], id));
  if (!name) return SQLITE_OK;
  if (!folder || *name == '/') folder = "";
  const char *symfs = search->sources->symfs, *base = path_base_name(name);
  if (symfs && *(*folder ? folder : name) == '/') TRY(try_path(search, id, symfs, folder, strlen(folder), name));
  TRY(try_path(search, id, "", folder, strlen(folder), name));
  for (int i = 0; i < PLACE_COUNT; i++) {
    Place place = place_of_program(search, i);
    if (!place.path) continue;
    size_t size = (size_t)(path_base_name(place.path) - place.path);
    if (size > 1) size--;
    if (*name != '/' && base != name) TRY(try_path(search, id, place.root, place.path, size, name));
    TRY(try_path(search, id, place.root, place.path, size, base));
  }
  return SQLITE_OK;
}

/* A program may have thousands of units, so only the first file with each problem is named. */
static int note_fault(SplitSearch *search) {
  FileNote fault = search->fault;
  if (!fault.path) fault = (FileNote){elf_file_name(&search->program->file), PROBLEM_NO_SPLIT_DWARF};
  for (uint32_t i = 0; i < search->noted.count; i++) {
    if (search->noted.items[i] == fault.problem) return SQLITE_OK;
  }
  TRY(array_push(&search->noted, fault.problem));
  return sources_note(search->sources, fault.path, fault.problem);
}

/* Finds an attribute under its name in DWARF 5, or under the name of the earlier GNU extension. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned name, unsigned gnu_name, Dwarf_Attribute *found) {
  return dwarf_attr(die, name, found) ? found : dwarf_attr(die, gnu_name, found);
}

/* The program's section from the offset that an attribute gives, or else whole. */
static Bytes unit_part(const SplitSearch *search, const char *section, Dwarf_Attribute *offset) {
  Dwarf_Word skipped = 0;
  dwarf_formudata(offset, &skipped);
  return bytes_from(dwarf_file_section(search->program, section), skipped);
}

bool unit_is_split(Dwarf_Die *unit) {
  return either_attribute(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &(Dwarf_Attribute){0});
}

int split_search_open(SplitSearch *search, Dwarf_Die *skeleton) {
  split_unit_close(&search->unit);
  Dwarf_Attribute name, other;
  uint64_t id;
  if (!either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &name) ||
      dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
    return SQLITE_OK;
  const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &other));
  TRY(try_everywhere(search, id, folder, dwarf_formstring(&name)));
  if (!search->unit.dwarf) return note_fault(search);
  SplitRanges *ranges = &search->unit.ranges;
  ranges->addresses =
      unit_part(search, ".debug_addr", either_attribute(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &other));
  if (ranges->version < 5)
    ranges->lists = unit_part(search, ".debug_ranges", dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &other));
  dwarf_lowpc(skeleton, &ranges->base);
  return SQLITE_OK;
}

void split_search_free(SplitSearch *search) {
  split_unit_close(&search->unit);
  split_file_close(&search->single);
  for (uint32_t i = 0; i < search->package_count; i++) split_file_close(&search->packages[i]);
  array_free(&search->noted);
}
