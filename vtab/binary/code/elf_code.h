/* What an ELF file says of its code, besides the symbols. */
#pragma once

#include "vtab/base/map.h"
#include "vtab/binary/code/decoder.h"
#include "vtab/binary/elf_file.h"
#include "vtab/binary/symbol_table.h"

/* The file owns the bytes. The result is empty unless the file holds the whole range. */
Bytes elf_code_at(const ElfFile *file, uint64_t address, uint64_t size);

/* The machine of the function that starts at this address. */
Machine elf_machine_at(const ElfFile *file, uint64_t start);

/* The functions that relocations name, by the relocated address. These addresses are the slots of the GOT, or places in
 * the .text of a kernel module, which is not linked yet. Zero-initialise to start empty. */
typedef struct {
  ARRAY(const char *) names; /* borrowed from the file or its symbols */
  Map name_by_address;
} Relocations;

int relocations_read(Relocations *relocations, const ElfFile *file, const SymbolTable *functions);

/* NULL if nothing is relocated at the address, and "" if its target has no name. */
const char *relocations_find(const Relocations *relocations, uint64_t address);

void relocations_free(Relocations *relocations);
