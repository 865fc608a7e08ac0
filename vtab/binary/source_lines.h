/* Source lines and inlined functions, for many addresses of one binary at a time. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/binary/dwarf_file.h"

/* Appends the lines of `from` whose ids run from `first` up to `end`. The range must not cut through the lines of one
 * address. */
int source_lines_append(SourceLines *to, const SourceLines *from, uint32_t first, uint32_t end);

/* Looks up the sorted `addresses`, on the job's threads. For each address that the file describes, it appends the
 * functions to `found`, innermost first, and sets first_source[the address's id] to the id of the innermost. The caller
 * fills `first_source` with NO_ID. */
int source_lines_find(const SymbolSources *sources, const DwarfFile *file, const Keyed *addresses, uint32_t count,
                      SourceLines *found, uint32_t *first_source);
