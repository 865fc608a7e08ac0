/* Finds V8's builtins, the functions of its engine that are compiled into the binary. V8 needs them near the code that
 * it makes, and copies them there if it cannot map them, as when the binary's code is on huge pages. Its perf map and
 * its jitdump give only the original addresses. */
#pragma once

#include "vtab/binary/sources.h"

typedef struct {
  uint64_t offset, size; /* in the file; the size is 0 if it has none */
} V8Builtins;

int v8_builtins_find(const SymbolSources *sources, const Binary *binary, V8Builtins *builtins);
