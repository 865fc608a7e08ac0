/* Reads libraries that are stored uncompressed in a zip archive, from which Android's loader maps them. As in
 * simpleperf, such a library has a path like base.apk!/lib/arm64-v8a/libshop.so. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/base/string_pool.h"
#include "vtab/binary/elf_file.h"

#define MEMBER_MARK "!/"

typedef struct {
  const char *name;      /* pooled */
  uint64_t offset, size; /* of its contents in the archive */
} ZipLibrary;

typedef ARRAY(ZipLibrary) ZipLibraries;

/* Lists the libraries in order of offset. There are none if the file is not an archive. */
int zip_list_libraries(int fd, Strings *strings, ZipLibraries *libraries, const Job *job);

/* Like elf_file_open, for a path that contains MEMBER_MARK. `file` gets the library in memory and the archive's
 * descriptor. */
int zip_open_library(ElfFile *file, const char *path, Problem *problem, const Job *job);

/* The path up to the mark, if there is one, for the caller to free; NULL when out of memory. */
char *zip_archive_path(const char *path);
