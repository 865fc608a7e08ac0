/* Reads split DWARF: a .dwo file with one unit, or a .dwp package of many. Only newer versions of libdw read packages,
 * so libdw is shown one unit's part of each section at a time, as if that were a .dwo file. */
#pragma once

#include "vtab/binary/dwarf_file.h"
#include "vtab/binary/split_ranges.h"

enum { SPLIT_DIES, SPLIT_ABBREVIATIONS, SPLIT_STRING_OFFSETS, SPLIT_RANGE_LISTS, SPLIT_PART_COUNT };

/* Zero-initialise, then open `file`. */
typedef struct {
  ElfFile file;
  bool is_read;
  Bytes index;                       /* of a package */
  Bytes whole[SPLIT_PART_COUNT];     /* each section in full */
  Elf_Data *shown[SPLIT_PART_COUNT]; /* the part of each that libdw sees, or NULL */
} SplitFile;

/* Zero-initialise. */
typedef struct {
  Dwarf *dwarf;
  Dwarf_Die root;
  SplitRanges ranges; /* with only what the split file knows */
} SplitUnit;

/* Opens the unit with this id. Close it before opening another. If the file lacks it, unit->dwarf stays NULL and
 * *problem says why. */
int split_file_find(const SymbolSources *sources, SplitFile *split, uint64_t id, SplitUnit *unit, Problem *problem);

void split_unit_close(SplitUnit *unit);
void split_file_close(SplitFile *split);
