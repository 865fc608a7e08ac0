/* Source lines and inlined functions, for many addresses of one binary at a time. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/symbols/dwarf_file.h"

/* One function at an address. All text is pooled, and NULL where it is not known. */
typedef struct {
  const char *name, *symbol;
  const char *unit; /* the base name of the file that was compiled, if the function is static */
  const char *file;
  uint32_t line;     /* or NO_ID */
  uint32_t set;      /* the id of its address's first SourceLine */
  uint32_t function; /* for the caller */
  bool inlined;      /* into the next one */
} SourceLine;

typedef ARRAY(SourceLine) SourceLines;

/* `addresses` are sorted. For each that the file describes, appends its functions, innermost first, and stores the id
 * of the first in `first_source` under the address's id. */
int source_lines_find(const SymbolSources *search, const DwarfFile *file, const Keyed *addresses, uint32_t count,
                      SourceLines *sources, uint32_t *first_source);
