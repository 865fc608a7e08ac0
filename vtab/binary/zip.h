/* Libraries that are stored whole in a zip archive, where Android's loader maps them from. As in simpleperf, one goes
 * by a path like base.apk!/lib/arm64-v8a/libshop.so. */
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

/* Lists them by offset. There are none if the file is no archive. */
int zip_list_libraries(int fd, Strings *strings, ZipLibraries *libraries, const Job *job);

/* Like elf_file_open, for a path with the mark. `file` gets the library in memory and the archive's descriptor. */
int zip_open_library(ElfFile *file, const char *path, Problem *problem, const Job *job);

/* The path up to the mark, if there is one, for the caller to free; NULL when out of memory. */
char *zip_archive_path(const char *path);
