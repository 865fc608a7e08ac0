/* perf-PID.map, in which a runtime lists the code that it makes: lines of "START SIZE name", in hex. */
#pragma once

#include "vtab/base/address_space.h"
#include "vtab/binary/sources.h"
#include "vtab/binary/symbol_table.h"

/* Of forked processes that each have a perf map. The limit keeps a long chain of them from taking quadratic time. */
enum { MOST_PERF_MAP_GENERATIONS = 16 };

/* Zero-initialise to start empty. */
typedef struct {
  SymbolTable table; /* never finished: `space` leads to its symbols, with later lines over earlier ones */
  Spaces spaces;
  uint32_t space;
} JitMap;

/* Also updates the status. */
int jit_map_load(JitMap *map, const SymbolSources *sources, const Binary *binary, BinaryStatus *status);
Symbol *jit_map_find(const JitMap *map, uint64_t address);
void jit_map_free(JitMap *map);
