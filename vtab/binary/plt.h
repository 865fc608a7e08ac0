/* Names for the stubs through which a binary calls into libraries. They have no symbols of their own. */
#pragma once

#include "vtab/binary/elf_file.h"
#include "vtab/binary/symbol_table.h"

/* Adds "name@plt" for each stub to `stubs`. `functions` is the file's finished table. */
int plt_symbols_add(const ElfFile *code, const SymbolTable *functions, SymbolTable *stubs);

/* `name` may be NULL. */
bool section_holds_stubs(const char *name);
