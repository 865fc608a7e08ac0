/* Finds the units that -gsplit-dwarf left out of a binary. Each has an id, so one of another build is never used. */
#pragma once

#include "vtab/binary/split_file.h"

enum { PLACE_COUNT = 5 };

/* Start with the first two set. */
typedef struct {
  const SymbolSources *sources;
  const DwarfFile *program;
  SplitUnit unit;   /* the last one found */
  const char *path; /* of its file, */
  SplitFile single; /* which is this unless it is a package */
  SplitFile packages[PLACE_COUNT];
  uint32_t package_count;
  bool has_sought_packages;
  FileNote fault, package_fault; /* of a file that was there but of no use; `path` is NULL if there was none */
  IdArray noted;                 /* problems */
} SplitSearch;

/* Whether split_search_open would look for another file. */
bool unit_is_split(Dwarf_Die *unit);

/* Closes the unit before, and opens the one that this stands for, if it is a skeleton. If that is nowhere, `unit.dwarf`
 * stays NULL and the cause is noted. */
int split_search_open(SplitSearch *search, Dwarf_Die *skeleton);

void split_search_free(SplitSearch *search);
