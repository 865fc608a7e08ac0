/* Source lines and inlined functions, for many addresses of one binary at a time. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/binary/dwarf_file.h"

/* `addresses` are sorted. For each that the file describes, appends its functions, innermost first, and stores the id
 * of the first in `first_source` under the address's id. */
int source_lines_find(const SymbolSources *search, const DwarfFile *file, const Keyed *addresses, uint32_t count,
                      SourceLines *sources, uint32_t *first_source);
