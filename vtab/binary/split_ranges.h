/* Reads the address ranges of a DIE (an entry of the DWARF tree) in a split unit. The addresses themselves are in the
 * program, and libdw reads them only for a .dwo file that it found and mapped by itself. */
#pragma once

#include <elfutils/libdw.h>

#include "vtab/base/bytes.h"

typedef struct {
  Bytes dies;      /* the section that holds the DIEs */
  Bytes addresses; /* the unit's part of .debug_addr */
  Bytes lists;     /* its part of .debug_rnglists.dwo, or before DWARF 5 of .debug_ranges */
  Dwarf_Addr base;
  Dwarf_Half version;
  uint8_t address_size;
} SplitRanges;

/* Works as dwarf_ranges does. */
ptrdiff_t split_ranges(const SplitRanges *unit, Dwarf_Die *die, ptrdiff_t offset, Dwarf_Addr *base, Dwarf_Addr *start,
                       Dwarf_Addr *end);
