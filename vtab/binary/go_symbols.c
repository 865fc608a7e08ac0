#include "vtab/binary/go_symbols.h"

int go_symbols_add(const SymbolSources *sources, const ElfPair *pair, SymbolTable *symbols) {
  (void)sources, (void)pair, (void)symbols;
  return SQLITE_OK;
}

int go_lines_find(const SymbolSources *sources, const ElfPair *pair, const Keyed *addresses, uint32_t count,
                  SourceLines *lines, uint32_t *first_source) {
  (void)sources, (void)pair, (void)addresses, (void)count, (void)lines, (void)first_source;
  return SQLITE_OK;
}
