/* The tables that the dynamic loader reads, which a file still has when it has lost its section headers. */
#pragma once

#include "vtab/binary/elf_file.h"

/* The file owns the data. Each is NULL if it is absent or damaged. */
typedef struct {
  Elf_Data *symbols, *names;
  Elf_Data *relocations, *plt_relocations;
  uint64_t got, init, fini; /* addresses, or 0 */
} DynamicTables;

DynamicTables elf_dynamic_tables(const ElfFile *file);

/* Returns a string table, or NULL if it does not end with a NUL. */
Elf_Data *whole_names(Elf_Data *names);

/* NULL if the table has no name there. */
const char *dynamic_name(const DynamicTables *tables, const GElf_Sym *symbol);

/* Reads an entry of a REL or RELA table. The addend of a REL entry is 0. */
bool elf_relocation_at(Elf_Data *data, int index, GElf_Rela *relocation);
