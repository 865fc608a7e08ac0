/* Names any address that a sample's process or the kernel had at that moment: in a function, or in a variable. Each
 * binary is read when it is first needed, and no file stays open. */
#pragma once

#include "vtab/analysis/kernel_names.h"
#include "vtab/binary/image.h"
#include "vtab/model/model.h"

/* What a lookup without sources gives if it would have to read a file, or needs a deep stack to demangle a name. */
enum { NEEDS_SOURCES = SQLITE_NOTFOUND };

typedef struct {
  const char *name; /* pooled and demangled; NULL if no symbol covers the address */
  uint64_t offset;
  bool is_variable;
} AddressName;

/* Zero-initialise. It serves one model, on one thread. */
typedef struct {
  Image **images;               /* for each binary; NULL until it is read */
  uint32_t image_count;         /* of the model's binaries */
  struct Placement *placements; /* for each mapping */
  struct Neighbours *recent;
  KernelNames kernels;
  ARRAY(const char *) shown; /* names, by the address of the symbol's own */
  Map shown_by_symbol;
  Buffer text;
} AddressNames;

/* `sources` may be NULL. After a failure it may be called again. */
int address_name_find(AddressNames *names, const Model *model, const SymbolSources *sources, uint32_t sample,
                      uint64_t address, AddressName *name);

void address_names_free(AddressNames *names);
