/* Tells whether a mapped part of a file is ELF code, which has symbols of its own, or code that only a runtime can
 * name. */
#pragma once

#include "vtab/binary/sources.h"

typedef enum {
  PART_UNKNOWN, /* the file is not at hand */
  PART_CODE,    /* within an executable segment, give or take a page */
  PART_OF_ELF,  /* it touches some segment */
  PART_FOREIGN, /* of a file that is not ELF, or of what was appended to one */
} FilePart;

/* Remembers the answers, by file and range. */
typedef Map FileParts;

int file_parts_find(FileParts *parts, const SymbolSources *sources, const Binary *binary, const Mapping *mapping,
                    FilePart *part);

bool path_is_memory_file(const char *path);

/* Whether the path is that of a .dll, which holds precompiled code of .NET. */
bool path_is_runtime_image(const char *path);
