/* Source lines and inlined functions, for many addresses of one binary at a time. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/binary/dwarf_file.h"

/* Appends the lines of `from` that have the ids from `first` up to `end`, which must be whole sets. */
int source_lines_append(SourceLines *to, const SourceLines *from, uint32_t first, uint32_t end);

/* `addresses` are sorted. For each that the file describes, appends its functions, innermost first, and stores the id
 * of the first in `first_source` under the address's id, where NO_ID must be. It uses the job's threads. */
int source_lines_find(const SymbolSources *sources, const DwarfFile *file, const Keyed *addresses, uint32_t count,
                      SourceLines *found, uint32_t *first_source);
