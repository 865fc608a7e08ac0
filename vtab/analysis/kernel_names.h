/* The functions and variables of each recorded kernel and its modules, from its list of symbols. */
#pragma once

#include "vtab/binary/kallsyms.h"
#include "vtab/model/model.h"

/* One boot. */
typedef struct {
  const Host *host;
  Kallsyms *kallsyms;
  bool owns_kallsyms;
  uint64_t shift;                    /* from a recorded address in the kernel itself to one of the list */
  ARRAY(const KernelList *) unmoved; /* the modules that the list has just where they were recorded */
} Kernel;

/* Zero-initialise. */
typedef struct {
  ARRAY(Kernel) list;
  Map by_host;
} KernelNames;

/* NULL until it is read. Valid until another is read. */
const Kernel *kernel_names_of(const KernelNames *names, const Host *host);
int kernel_names_read(KernelNames *names, const Model *model, const SymbolSources *sources, const Host *host);

/* `mapping` holds the address and is of `binary`, or is NULL. False if the list says nothing of that binary. */
bool kernel_find(const Kernel *kernel, const Mapping *mapping, const Binary *binary, uint64_t address, Cover *cover);

void kernel_names_free(KernelNames *names);
