/* The symbols that simpleperf stores in its recordings, one list for each binary that was hit. */
#pragma once

#include "vtab/base/bytes.h"
#include "vtab/base/string_pool.h"

typedef enum { EMBEDDED_KERNEL, EMBEDDED_MODULE, EMBEDDED_ELF, EMBEDDED_DEX } EmbeddedKind;

typedef struct {
  uint64_t address, size;
  const char *name; /* already demangled */
} EmbeddedSymbol;

typedef struct {
  uint32_t kind;
  uint64_t first_address;
  int64_t first_offset; /* of that address, in the file or for a module in memory; NO_VALUE if not stored */
  uint32_t first_symbol, end_symbol;
} EmbeddedFile;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(EmbeddedFile) files;
  Map file_by_path;
  ARRAY(EmbeddedSymbol) symbols;
} Embedded;

/* The older feature has plain structs, and the newer one protocol buffers. Leaves *in failed if it is damaged. */
int embedded_parse(Embedded *embedded, Bytes *in, bool is_protobuf, Strings *strings);
void embedded_free(Embedded *embedded);
