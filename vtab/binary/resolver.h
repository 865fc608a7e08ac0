/* From frames to symbols, one binary at a time. */
#pragma once

#include "vtab/binary/jit_map.h"
#include "vtab/binary/kernel_lookahead.h"

/* Start with at most the first two set. */
typedef struct {
  const SymbolSources *sources;
  KernelLookahead *lookahead; /* or NULL */
  const Host *kallsyms_host;  /* NULL until `kallsyms` is read */
  Kallsyms kallsyms;

  /* Of the open binary. */
  const Binary *binary;
  ElfPair files;
  JitMap jit;             /* which goes by addresses, so resolver_find does not look in it */
  const SymbolList *list; /* the recording's own, which `listed` holds; or NULL */
  BinaryStatus *unopened; /* while its file may yet be searched for what that lacks */
  bool found_listed;      /* the last symbol is one of those */
  uint64_t found_address; /* the last that was looked up, in the terms of its symbol */
  SymbolTable listed, own, stubs;
  const KernelList *kernel_list; /* one of `kallsyms`, in place of `own`; or NULL */
  uint64_t shift;                /* for the kernel: from a recorded address to one of the table */
} Resolver;

/* Whether resolver_open would read a list of kernel symbols for it. */
bool resolver_uses_kallsyms(const SymbolSources *sources, const Binary *binary);

/* Whether the ELF file of a kernel or module can stand in for such a list. */
bool resolver_may_use_kernel_file(const Binary *binary);

/* Closes the binary before, and updates this one's status. A missing or damaged file is no error. */
int resolver_open(Resolver *resolver, const Binary *binary, BinaryStatus *status);

/* The same with only `files`, which is enough for resolver_address. */
int resolver_open_files(Resolver *resolver, const Binary *binary, BinaryStatus *status);

/* Opens the file that resolver_find would turn to for what the recording's own list lacks, if there is one. */
int resolver_open_unlisted(Resolver *resolver);

/* A frame's address in the terms of the open binary's symbols and debug data. False if it has none. */
bool resolver_address(const Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, uint64_t *address);

/* Sets *symbol, which is valid until the next call, to NULL if there is none. */
int resolver_find(Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, Symbol **symbol);

void resolver_free(Resolver *resolver);
