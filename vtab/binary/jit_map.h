/* Reads a perf map: the file perf-PID.map, in which a runtime lists the code that it makes. Each line is "START SIZE
 * name", with the numbers in hex. */
#pragma once

#include "vtab/base/address_space.h"
#include "vtab/binary/sources.h"
#include "vtab/binary/symbol_table.h"

/* A forked process inherits its ancestors' perf maps, up to this many. The limit keeps a long chain of forks from
 * taking quadratic time. */
enum { MOST_PERF_MAP_GENERATIONS = 16 };

/* Zero-initialise to start empty. */
typedef struct {
  SymbolTable table; /* never finished; `space` maps addresses to its symbols, and later lines win */
  Spaces spaces;
  uint32_t space;
} JitMap;

/* Also updates the status. */
int jit_map_load(JitMap *map, const SymbolSources *sources, const Binary *binary, BinaryStatus *status);
Symbol *jit_map_find(const JitMap *map, uint64_t address);
void jit_map_free(JitMap *map);
