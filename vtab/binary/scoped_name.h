/* A C++ function's name with its namespaces and classes. GCC gives no linker's name to one that is local to its file.
 */
#pragma once

#include <elfutils/libdw.h>

#include "vtab/base/array.h"

/* Follows an inlined call or a definition to the DIE that declares the function. */
Dwarf_Die declaration_of(Dwarf_Die die);

/* Replaces `out` with the name and a NUL. */
int scoped_name(Dwarf_Die *declaration, Buffer *out);
