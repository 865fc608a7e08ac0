/* From a linker's name to the one that users see. */
#pragma once

#include "vtab/base/array.h"

/* Replaces `out` with the C++, Rust or D name without parameters, the OCaml or Java name as perf shows it, or else the
 * name as it is; always without an "@VERSION" but with an "@plt". A NUL ends it. */
int demangle(const char *symbol, Buffer *out);

/* The same for a name that a runtime gave. It may hold any character, and only Java's descriptors are changed. */
int demangle_jit(const char *symbol, Buffer *out);

/* Replaces `out` with the C++ name and its parameters, or the Rust or D name, without a NUL. Any other name leaves it
 * empty. */
int demangle_in_full(const char *name, Buffer *out);

/* For a name that was demangled elsewhere. */
size_t size_without_parameters(const char *name);
