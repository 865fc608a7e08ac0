/* The functions and variables that an ELF file names. */
#pragma once

#include "vtab/binary/elf_segments.h"
#include "vtab/binary/symbol_table.h"

/* Adds the code symbols of the file's SHT_SYMTAB, or after that its SHT_DYNSYM. Their names are borrowed from the file.
 */
int elf_symbols_add(const ElfFile *file, uint32_t section_type, SymbolTable *table);

/* The same for the variables that have a size and an address, which those of a thread lack. */
int elf_variables_add(const ElfFile *file, uint32_t section_type, SymbolTable *table);
