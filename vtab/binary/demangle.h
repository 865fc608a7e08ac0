/* From a linker's name to the one that users see. */
#pragma once

#include "vtab/base/array.h"

/* Replaces `out` with the readable name and a NUL. C++, Rust and D names lose their parameters, OCaml and Java names
 * appear as perf shows them, and others stay as they are. An "@VERSION" is dropped, and an "@plt" is kept. */
int demangle(const char *symbol, Buffer *out);

/* Like demangle, for a name from a JIT runtime. Such a name may hold any character, so only Java's descriptors are
 * changed. */
int demangle_jit(const char *symbol, Buffer *out);

/* Replaces `out` with the C++ name and its parameters, or the Rust or D name, without a NUL. Any other name leaves it
 * empty. */
int demangle_in_full(const char *name, Buffer *out);

/* The length of an already demangled name without its list of parameters. */
size_t size_without_parameters(const char *name);
