/* Finds the symbols of frames, one binary at a time. */
#pragma once

#include "vtab/binary/jit_map.h"
#include "vtab/binary/kernel_lookahead.h"

/* Start with only `sources` set, and optionally `lookahead`. */
typedef struct {
  const SymbolSources *sources;
  KernelLookahead *lookahead; /* or NULL */
  const Host *kallsyms_host;  /* NULL until `kallsyms` is read */
  Kallsyms kallsyms;

  /* Of the open binary. */
  const Binary *binary;
  ElfPair files;
  JitMap jit;             /* looked up by address, so resolver_find does not use it */
  const SymbolList *list; /* the symbols that the recording itself lists, or NULL; `listed` is their table */
  BinaryStatus *unopened; /* set until the binary's file is searched for what `list` lacks */
  bool found_listed;      /* the last symbol found came from `list` */
  uint64_t found_address; /* the last address looked up, as its symbol's table counts addresses */
  SymbolTable listed, own, stubs;
  const KernelList *kernel_list; /* one of `kallsyms`, in place of `own`; or NULL */
  uint64_t shift;                /* for the kernel: added to a recorded address, it gives the table's */
} Resolver;

/* Whether resolver_open would read kallsyms for this binary. */
bool resolver_uses_kallsyms(const SymbolSources *sources, const Binary *binary);

/* Whether the ELF file of a kernel or module may be used in place of kallsyms. */
bool resolver_may_use_kernel_file(const Binary *binary);

/* Closes the previous binary, opens this one, and updates its status. A missing or damaged file is no error. */
int resolver_open(Resolver *resolver, const Binary *binary, BinaryStatus *status);

/* Like resolver_open, but opens only `files`, which is enough for resolver_address. */
int resolver_open_files(Resolver *resolver, const Binary *binary, BinaryStatus *status);

/* If the recording lists the binary's symbols, also opens its file, which resolver_find otherwise does at the first
 * address that the list lacks. */
int resolver_open_unlisted(Resolver *resolver);

/* A frame's address in the terms of the open binary's symbols and debug data. False if it has none. */
bool resolver_address(const Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, uint64_t *address);

/* Sets *symbol to the frame's symbol, or to NULL. It is valid until the next call. */
int resolver_find(Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, Symbol **symbol);

void resolver_free(Resolver *resolver);
