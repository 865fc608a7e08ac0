/* From a linker's name to the one that users see. */
#pragma once

#include "vtab/base/array.h"

/* Replaces `out` with the C++ or Rust name without parameters, or else the name as it is; in both cases without an
 * "@VERSION" but with an "@plt". A NUL ends it. */
int demangle(const char *symbol, Buffer *out);

/* For a name that was demangled elsewhere. */
size_t size_without_parameters(const char *name);
