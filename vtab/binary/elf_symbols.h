/* The functions and variables that an ELF file names. */
#pragma once

#include "vtab/binary/elf_segments.h"
#include "vtab/binary/symbol_table.h"

/* Adds the functions in the file's SHT_SYMTAB or SHT_DYNSYM, which must be added in that order. Their names are
 * borrowed from the file. */
int elf_symbols_add(const ElfFile *file, uint32_t section_type, SymbolTable *table);

/* Like elf_symbols_add, for variables that have a size and an address. Thread-local variables have no address. */
int elf_variables_add(const ElfFile *file, uint32_t section_type, SymbolTable *table);
