#include "vtab/import/perf/archives.h"

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"
#include "vtab/binary/elf_search.h"

/* Opens the file as the search for symbols would, without a build id. */
static int open_archive(const SymbolSources *sources, const Binary *binary, int *fd) {
  *fd = -1;
  if (sources->symfs && !binary->found_path) {
    char *copy = sqlite3_mprintf("%s%.*s", sources->symfs, size_without_deleted_mark(binary->path), binary->path);
    if (!copy) return SQLITE_NOMEM;
    *fd = file_open_optional(copy, sources->job);
    sqlite3_free(copy);
  }
  if (*fd < 0) *fd = file_open_optional(binary->found_path ? binary->found_path : binary->path, sources->job);
  return SQLITE_OK;
}

/* An archive may have any name. But it has no build id, and a name with ".so" rules out most other files. */
static bool may_be_archive(const Binary *binary) {
  const char *name = path_base_name(binary->path);
  return *binary->path == '/' && !binary->build_id && binary->doubt < DOUBT_REPLACED && !text_ends_with(name, ".so") &&
         !strstr(name, ".so.");
}

static int find_libraries(Archives *archives, const SymbolSources *sources, const Binary *binary,
                          const ZipLibraries **libraries) {
  Key key = key_of_pointer(binary->found_path ? binary->found_path : binary->path);
  uint32_t id = map_get(&archives->by_path, key);
  if (id == NO_ID) {
    int fd;
    TRY(map_intern(&archives->by_path, key, &archives->libraries, &id, (ZipLibraries){0}));
    TRY(open_archive(sources, binary, &fd));
    int rc =
        fd < 0 ? SQLITE_OK : zip_list_libraries(fd, sources->strings, &archives->libraries.items[id], sources->job);
    file_close(&fd);
    TRY(rc);
  }
  *libraries = &archives->libraries.items[id];
  return SQLITE_OK;
}

static int member_path(Strings *strings, const char *name, const char **path) {
  int size = size_without_deleted_mark(*path);
  char *joined = sqlite3_mprintf("%.*s" MEMBER_MARK "%s%s", size, *path, name, *path + size);
  int rc = joined ? strings_intern_path(strings, joined, SIZE_MAX, path) : SQLITE_NOMEM;
  sqlite3_free(joined);
  return rc;
}

/* Lays the library over the archive's mapping, from where it starts to the mapping's end. */
static int add_library(Strings *strings, const ZipLibrary *library, MappedPart part, MappedParts *parts) {
  Binary *binary = &part.binary;
  TRY(member_path(strings, library->name, &binary->path));
  if (binary->found_path) TRY(member_path(strings, library->name, &binary->found_path));
  TRY(strings_intern(strings, path_base_name(binary->path), SIZE_MAX, &binary->module));
  uint64_t offset = MAX(part.mapping.offset, library->offset);
  part.mapping.start += offset - part.mapping.offset;
  part.mapping.offset = offset - library->offset;
  return array_push(parts, part);
}

static uint32_t first_library_after(const ZipLibraries *libraries, uint64_t offset) {
  uint32_t low = 0;
  for (uint32_t high = libraries->count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (libraries->items[middle].offset + libraries->items[middle].size > offset) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

int archives_split(Archives *archives, const SymbolSources *sources, MappedPart whole, MappedParts *parts) {
  const ZipLibraries *libraries = &(ZipLibraries){0};
  if (may_be_archive(&whole.binary)) TRY(find_libraries(archives, sources, &whole.binary, &libraries));
  uint64_t offset = whole.mapping.offset, size = whole.mapping.end - whole.mapping.start;
  uint32_t i = first_library_after(libraries, offset);
  if (i == libraries->count || libraries->items[i].offset > offset) TRY(array_push(parts, whole));
  for (; i < libraries->count; i++) {
    const ZipLibrary *library = &libraries->items[i];
    if (library->offset > offset && library->offset - offset >= size) break;
    TRY(add_library(sources->strings, library, whole, parts));
  }
  return SQLITE_OK;
}

void archives_free(Archives *archives) {
  for (uint32_t i = 0; i < archives->libraries.count; i++) array_free(&archives->libraries.items[i]);
  array_free(&archives->libraries);
  map_free(&archives->by_path);
}
