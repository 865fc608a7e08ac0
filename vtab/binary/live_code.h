/* Tells the code in a binary from code that the linker dropped, whose debug data stays behind with a false address:
 * 0, 1, -1, -2, or its offset in the section that was dropped. */
#pragma once

#include "vtab/binary/elf_file.h"
#include "vtab/binary/symbol_table.h"

/* Zero-initialise. */
typedef struct {
  SymbolTable sections;
  SymbolTable functions; /* only if the linker leaves offsets, which may look like addresses */
} LiveCode;

int live_code_read(LiveCode *live, const ElfFile *file);

/* Whether a range that starts here can be code. */
bool live_code_has(const LiveCode *live, uint64_t start);

/* The stricter test for a range that is made of whole functions. */
bool live_code_has_functions(const LiveCode *live, uint64_t start, uint64_t end);

void live_code_free(LiveCode *live);
