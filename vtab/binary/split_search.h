/* -gsplit-dwarf leaves only a skeleton of each unit in the binary, and puts the rest in another file. This finds that
 * file. Units are matched by id, so one of another build is never used. */
#pragma once

#include "vtab/binary/split_file.h"

enum { PLACE_COUNT = 5 };

/* Start with only `sources` and `program` set. */
typedef struct {
  const SymbolSources *sources;
  const DwarfFile *program;
  SplitUnit unit;   /* the last one found */
  const char *path; /* the path of that unit's file */
  SplitFile single; /* that file, unless it is a package */
  SplitFile packages[PLACE_COUNT];
  uint32_t package_count;
  bool has_sought_packages;
  FileNote fault, package_fault; /* a file that was found but unusable; `path` is NULL if none was */
  IdArray noted;                 /* the Problems that have been reported */
} SplitSearch;

/* Whether split_search_open would look for another file. */
bool unit_is_split(Dwarf_Die *unit);

/* Closes the previous unit and, given a skeleton, opens its split unit. If that is not found, `unit.dwarf` stays NULL
 * and the cause is noted. */
int split_search_open(SplitSearch *search, Dwarf_Die *skeleton);

void split_search_free(SplitSearch *search);
