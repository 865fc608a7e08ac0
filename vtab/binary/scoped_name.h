/* Builds a C++ function's name with its namespaces and classes from DWARF. This is needed for functions that are local
 * to their file, to which GCC gives no linkage name. */
#pragma once

#include <elfutils/libdw.h>

#include "vtab/base/array.h"

/* Follows an inlined call or a definition to the DIE that declares the function. */
Dwarf_Die declaration_of(Dwarf_Die die);

/* Replaces `out` with the name and a NUL. */
int scoped_name(Dwarf_Die *declaration, Buffer *out);
