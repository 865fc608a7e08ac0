/* Names the function or variable at any address of a sample's process, or of the kernel, at the time of that sample.
 * Each binary is read when it is first needed, and no file stays open. */
#pragma once

#include "vtab/analysis/kernel_names.h"
#include "vtab/binary/image.h"
#include "vtab/model/model.h"

/* A lookup without sources returns this if it would have to read a file, or to demangle a name, which needs a deep
 * stack. The caller then repeats it with sources. */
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
  ARRAY(const char *) shown; /* demangled names; `shown_by_symbol` finds them by the pointer to the raw name */
  Map shown_by_symbol;
  Buffer text;
} AddressNames;

/* `sources` may be NULL; see NEEDS_SOURCES. A failure leaves `names` fit for another call. */
int address_name_find(AddressNames *names, const Model *model, const SymbolSources *sources, uint32_t sample,
                      uint64_t address, AddressName *name);

void address_names_free(AddressNames *names);
