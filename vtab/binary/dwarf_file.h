/* A binary's DWARF data, wherever it is kept. */
#pragma once

#include <elfutils/libdw.h>

#include "vtab/base/bytes.h"
#include "vtab/binary/elf_search.h"

/* Zero-initialise. `dwarf` stays NULL if there is none that can be read. */
typedef struct {
  ElfFile file, supplement_file;
  Dwarf *dwarf, *supplement;
  const char *recorded_path; /* of the binary, without a mark of deletion */
} DwarfFile;

/* libdw exits when its memory runs out. Under this guard `work` ends with SQLITE_NOMEM instead, so what it owns must be
 * in `context`. Every use of a Dwarf needs it. */
int dwarf_guarded(int (*work)(void *context), void *context);

/* Opens the first file that has this section. The caller closes it whatever happens. */
int dwarf_file_open(const SymbolSources *sources, const Binary *binary, const ElfPair *pair, const char *section,
                    DwarfFile *file);

/* Adds the file that dwz split off. If that is missing, `dwarf` becomes NULL. */
int dwarf_file_add_supplement(const SymbolSources *sources, const Binary *binary, DwarfFile *file);

/* Empty if the file lacks it. */
Bytes dwarf_file_section(const DwarfFile *file, const char *name);

/* Begins to read any other file. If that fails, *dwarf is NULL. */
int dwarf_begin_checked(const SymbolSources *sources, ElfFile *file, Dwarf **dwarf);

void dwarf_file_close(DwarfFile *file);

/* libdw fills its caches without locks, so each further thread needs one of these. It shares the file's sections. */
typedef struct {
  Dwarf *dwarf, *supplement;
} DwarfHandle;

/* No other thread may use the file meanwhile. The caller closes the handle whatever happens, and before the file. */
int dwarf_handle_open(DwarfHandle *handle, const DwarfFile *file);
void dwarf_handle_close(DwarfHandle *handle);
