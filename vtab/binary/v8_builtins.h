/* V8 wants its builtins near the code that it makes. Where it cannot map them there from the file, as when the file's
 * code is on huge pages, it copies them. Its perf map and its jitdump give only their old addresses. */
#pragma once

#include "vtab/binary/sources.h"

typedef struct {
  uint64_t offset, size; /* in the file; the size is 0 if it has none */
} V8Builtins;

int v8_builtins_find(const SymbolSources *sources, const Binary *binary, V8Builtins *builtins);
