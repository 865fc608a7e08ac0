/* Finds libraries that a process maps straight from a zip archive, as Android does from an APK. The record of such a
 * mapping names only the archive and an offset in it. */
#pragma once

#include "vtab/binary/sources.h"
#include "vtab/binary/zip.h"

typedef struct {
  Binary binary;
  Mapping mapping;
} MappedPart;

typedef ARRAY(MappedPart) MappedParts;

/* The files that have been searched for libraries. Zero-initialise. */
typedef struct {
  ARRAY(ZipLibraries) libraries;
  Map by_path;
} Archives;

/* Appends to `parts` what to map in the place of a file's code: each library that the mapping covers, after the mapping
 * itself unless it begins inside a library. */
int archives_split(Archives *archives, const SymbolSources *sources, MappedPart whole, MappedParts *parts);

void archives_free(Archives *archives);
