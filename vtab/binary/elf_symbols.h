/* The functions that an ELF file names, and the way from a file offset to their addresses. */
#pragma once

#include "vtab/binary/elf_search.h"
#include "vtab/binary/symbol_table.h"

/* Adds the code symbols of the file's SHT_SYMTAB or SHT_DYNSYM. Their names are borrowed from the file. */
int elf_symbols_add(const ElfFile *file, uint32_t section_type, SymbolTable *table);

/* The address in the file's own terms of a frame in `mapping`. False if no segment holds it. */
bool elf_address_of(const ElfPair *pair, const Mapping *mapping, uint64_t rel_pc, uint64_t *address);
