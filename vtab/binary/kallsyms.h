/* Reads kallsyms, the kernel's list of its own symbols and those of its modules. */
#pragma once

#include "vtab/base/map.h"
#include "vtab/binary/elf_search.h"
#include "vtab/binary/symbol_table.h"

/* Sorted addresses, each with the offset of its name in `names`, or NO_ID for data that is not kept. A SymbolTable
 * would be too slow and large for so many symbols. */
typedef ARRAY(Keyed) KernelList;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(KernelList) lists; /* the kernel's, and its modules' */
  Map list_by_module;
  Buffer names;    /* each name is preceded by its type, as a lower-case letter */
  bool keeps_data; /* set before the load; only kallsyms_cover may then look addresses up */
  Problem problem; /* why a list may be absent */
  ARRAY(Symbol) found;
  Map found_by_name;
} Kallsyms;

/* Reads the first list that belongs to the host's kernel. */
int kallsyms_load(Kallsyms *kallsyms, const SymbolSources *sources, const Host *host, Job *job);

/* Tells whether kallsyms_load has no copy to read, and would turn to /proc/kallsyms, which is slow. */
int kallsyms_are_live(const SymbolSources *sources, const Host *host, bool *are_live);

/* Whether kallsyms_load would read the same list for both. */
bool kallsyms_are_alike(const SymbolSources *sources, const Host *a, const Host *b);

/* The list of a module such as "[ext4]", or of the kernel if `module` is NULL. NULL if there is no such list. */
const KernelList *kallsyms_list(const Kallsyms *kallsyms, const char *module);

/* The lowest address of a function with this name, or of any function if `name` is NULL; 0 if there is none. Takes
 * linear time. */
uint64_t kallsyms_address_of(const Kallsyms *kallsyms, const KernelList *list, const char *name);

/* Sets *symbol to the function at the address, or to NULL. It is valid until the next call. */
int kallsyms_find(Kallsyms *kallsyms, const KernelList *list, uint64_t address, Symbol **symbol);

/* The function or variable at an address. The list has no sizes, so each reaches to the next in its section. */
Cover kallsyms_cover(const Kallsyms *kallsyms, const KernelList *list, uint64_t address);

void kallsyms_free(Kallsyms *kallsyms);
