/* The symbols that simpleperf and hiperf store in a recording, with a list for each binary that was sampled. */
#pragma once

#include "vtab/base/bytes.h"
#include "vtab/base/code.h"

typedef struct {
  uint32_t kind; /* a ListKind */
  uint64_t first_address;
  int64_t first_offset; /* of that address, in the file or for a module in memory; NO_VALUE if not stored */
  uint32_t first_symbol, end_symbol;
  const SymbolList *kept; /* the model's copy, once a mapping has needed it */
} EmbeddedFile;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(EmbeddedFile) files;
  Map file_by_path;
  ARRAY(ListedSymbol) symbols;
} Embedded;

/* Reads simpleperf's lists. Its older feature has plain structs, and its newer one protocol buffers. Leaves *in failed
 * if the feature is damaged. */
int embedded_parse(Embedded *embedded, Bytes *in, bool is_protobuf, Strings *strings);
void embedded_free(Embedded *embedded);
