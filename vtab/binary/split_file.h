/* A .dwo file, or a .dwp package of many. libdw reads packages only in newer versions, so it is shown one unit's part
 * of each section at a time, as if that were a .dwo file. */
#pragma once

#include "vtab/binary/dwarf_file.h"
#include "vtab/binary/split_ranges.h"

enum { SPLIT_DIES, SPLIT_ABBREVIATIONS, SPLIT_STRING_OFFSETS, SPLIT_RANGE_LISTS, SPLIT_PART_COUNT };

/* Zero-initialise, then open `file`. */
typedef struct {
  ElfFile file;
  bool is_read;
  Bytes index;                       /* of a package */
  Bytes whole[SPLIT_PART_COUNT];     /* each section, */
  Elf_Data *shown[SPLIT_PART_COUNT]; /* and what libdw sees of it, or NULL */
} SplitFile;

/* Zero-initialise. */
typedef struct {
  Dwarf *dwarf;
  Dwarf_Die root;
  SplitRanges ranges; /* with only what the split file knows */
} SplitUnit;

/* Opens the unit with this id, which must be closed before the next. If it is not there, leaves `dwarf` NULL and sets
 * *problem. */
int split_file_find(const SymbolSources *sources, SplitFile *split, uint64_t id, SplitUnit *unit, Problem *problem);

void split_unit_close(SplitUnit *unit);
void split_file_close(SplitFile *split);
