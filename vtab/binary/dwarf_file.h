/* A binary's DWARF data, wherever it is kept. */
#pragma once

#include <elfutils/libdw.h>

#include "vtab/base/bytes.h"
#include "vtab/binary/elf_search.h"

/* Zero-initialise. `dwarf` stays NULL if there is none that can be read. */
typedef struct {
  ElfFile file, supplement_file;
  Dwarf *dwarf, *supplement;
  const char *recorded_path; /* the binary's path, without DELETED_MARK */
} DwarfFile;

/* libdw exits when it runs out of memory. This runs `work` so that it is abandoned with SQLITE_NOMEM instead, so
 * anything that `work` allocates must be reachable from `context`. Every use of a Dwarf must run under it. */
int dwarf_guarded(int (*work)(void *context), void *context);

/* Opens the first of the binary's files that has this section. Call dwarf_file_close even after a failure. */
int dwarf_file_open(const SymbolSources *sources, const Binary *binary, const ElfPair *pair, const char *section,
                    DwarfFile *file);

/* Adds the supplement, a file into which dwz moved data that several binaries share. If that file is missing, `dwarf`
 * becomes NULL. */
int dwarf_file_add_supplement(const SymbolSources *sources, const Binary *binary, DwarfFile *file);

/* Empty if the file lacks it. */
Bytes dwarf_file_section(const DwarfFile *file, const char *name);

/* Starts libdw on another file, such as a .dwo file. *dwarf is NULL if that fails. */
int dwarf_begin_checked(const SymbolSources *sources, ElfFile *file, Dwarf **dwarf);

void dwarf_file_close(DwarfFile *file);

/* A further thread's own handle on a DwarfFile, since libdw fills its caches without locks. It shares the file's
 * sections. */
typedef struct {
  Dwarf *dwarf, *supplement;
} DwarfHandle;

/* No other thread may use the file during this call. Close the handle even after a failure, and before the file. */
int dwarf_handle_open(DwarfHandle *handle, const DwarfFile *file);
void dwarf_handle_close(DwarfHandle *handle);
