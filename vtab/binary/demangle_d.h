/* Demangles the names of the language D, through libiberty. */
#pragma once

#include "vtab/base/array.h"

/* Replaces `out` with the name, without its parameters or a NUL. Leaves it empty for a name that is not D's. */
int demangle_d(const char *symbol, Buffer *out);
