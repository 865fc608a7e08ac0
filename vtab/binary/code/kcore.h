/* The copy of the running kernel's code that perf record --kcore leaves beside its copy of kallsyms. */
#pragma once

#include "vtab/binary/kallsyms.h"

/* Zero-initialise to start closed. */
typedef struct {
  const Host *host;
  ElfFile file; /* not open if the recording has none */
  Kallsyms names;
} Kcore;

/* Does nothing if it was opened for that host already. */
int kcore_open(Kcore *kcore, const SymbolSources *sources, const Host *host);

/* The function of the kernel or of any module at an address. Its name is NULL if there is none. */
int kcore_find(Kcore *kcore, uint64_t address, Symbol *found);

void kcore_close(Kcore *kcore);
