/* Reads names, lines and inlined functions from Go's pclntab, a table that survives stripping because Go's runtime
 * needs it. */
#pragma once

#include "vtab/binary/elf_search.h"
#include "vtab/binary/symbol_table.h"

/* Adds the functions of a Go program that has no .symtab. Any other file is left alone. */
int go_symbols_add(const SymbolSources *sources, const ElfPair *pair, SymbolTable *symbols);

/* Like source_lines_find, for the addresses that have no source yet. */
int go_lines_find(const SymbolSources *sources, const ElfPair *pair, const Keyed *addresses, uint32_t count,
                  SourceLines *lines, uint32_t *first_source);
