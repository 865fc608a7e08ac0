/* Finds the files that hold a binary's code, symbols and debug data. A file of another build is never used. */
#pragma once

#include "vtab/binary/elf_file.h"
#include "vtab/binary/sources.h"

/* Either may be absent, and both may be the same file. */
typedef struct {
  ElfFile code;                      /* the real binary, with its segments */
  ElfFile symbols;                   /* one with a .symtab */
  char build_id[BUILD_ID_TEXT_SIZE]; /* of the code; "" if it has none */
  bool is_injected;                  /* by perf inject --jit */
  uint64_t bss_address;              /* where there is no code; or UINT64_MAX */
} ElfPair;

/* Whether perf inject --jit would name a file so. */
bool path_is_injected(const char *path);

int size_without_deleted_mark(const char *path);

/* The caller closes what these find whatever happens. The first also updates the status. */
int elf_pair_find(const SymbolSources *sources, const Binary *binary, BinaryStatus *status, ElfPair *pair);
void elf_pair_close(ElfPair *pair);

/* Only the code, and without asking a server. */
int elf_find_code(const SymbolSources *sources, const Binary *binary, ElfFile *found);

/* A file of the same build as `pair` that has this section. */
int elf_find_with_section(const SymbolSources *sources, const Binary *binary, const ElfPair *pair, const char *section,
                          ElfFile *found);

/* The file in which dwz put what `debug` shares with others. */
int elf_find_supplement(const SymbolSources *sources, const Binary *binary, const ElfFile *debug, const char *path,
                        const char *build_id, ElfFile *found);

/* The path of a file in perf's cache entry for a build id, for the caller to free; NULL when out of memory. */
char *build_id_cache_path(const char *build_id, const char *file_name);
