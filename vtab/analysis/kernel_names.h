/* The functions and variables of each recorded kernel and its modules, from its list of symbols. */
#pragma once

#include "vtab/binary/kallsyms.h"
#include "vtab/model/model.h"

/* The kernel of one boot. */
typedef struct {
  const Host *host;
  Kallsyms *kallsyms;
  bool owns_kallsyms;
  uint64_t shift;                    /* added to a recorded address in the kernel itself, to get the list's */
  ARRAY(const KernelList *) unmoved; /* the modules that the list has at their recorded addresses */
} Kernel;

/* Zero-initialise. */
typedef struct {
  ARRAY(Kernel) list;
  Map by_host;
} KernelNames;

/* Gives NULL until the host's kernel has been read. The pointer is valid until another kernel is read. */
const Kernel *kernel_names_of(const KernelNames *names, const Host *host);
int kernel_names_read(KernelNames *names, const Model *model, const SymbolSources *sources, const Host *host);

/* `mapping` is the mapping of `binary` that holds the address, or NULL. False if the list of symbols says nothing about
 * that binary. */
bool kernel_find(const Kernel *kernel, const Mapping *mapping, const Binary *binary, uint64_t address, Cover *cover);

void kernel_names_free(KernelNames *names);
