/* Finds the files that hold a binary's code, symbols and debug data. A file of another build is never used. */
#pragma once

#include "vtab/binary/elf_file.h"
#include "vtab/binary/sources.h"

/* A binary's two files. Either may be absent, and both may be the same file. */
typedef struct {
  ElfFile code;                      /* the real binary, with its segments */
  ElfFile symbols;                   /* a file of the same build with a .symtab */
  char build_id[BUILD_ID_TEXT_SIZE]; /* of the code; "" if it has none */
  bool is_injected;                  /* perf inject --jit wrote the file */
  uint64_t bss_address;              /* set only without `code`: where .bss starts, or UINT64_MAX */
} ElfPair;

/* Whether the file has a name such as perf inject --jit gives. */
bool path_is_injected(const char *path);

int size_without_deleted_mark(const char *path);

/* The caller closes what the following functions find, even after a failure. elf_pair_find also updates the status. */
int elf_pair_find(const SymbolSources *sources, const Binary *binary, BinaryStatus *status, ElfPair *pair);
void elf_pair_close(ElfPair *pair);

/* Finds only the file with the code, and asks no debuginfod server. */
int elf_find_code(const SymbolSources *sources, const Binary *binary, ElfFile *found);

/* A file of the same build as `pair` that has this section. */
int elf_find_with_section(const SymbolSources *sources, const Binary *binary, const ElfPair *pair, const char *section,
                          ElfFile *found);

/* Finds the file into which dwz moved the data that `debug` shares with other binaries. */
int elf_find_supplement(const SymbolSources *sources, const Binary *binary, const ElfFile *debug, const char *path,
                        const char *build_id, ElfFile *found);

/* The path of a file in perf's cache entry for a build id, for the caller to free; NULL when out of memory. */
char *build_id_cache_path(const char *build_id, const char *file_name);
