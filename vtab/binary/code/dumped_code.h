/* The code in a jitdump. A profile does not keep it, so the file is read again. */
#pragma once

#include "vtab/binary/code/decoder.h"
#include "vtab/binary/jit_dump.h"

typedef struct {
  uint64_t offset; /* of the code in the file */
  uint32_t next;   /* another with the same name, start and size; or NO_ID */
} DumpedBody;

/* Zero-initialise to start closed. */
typedef struct {
  const char *path; /* pooled */
  Machine machine;
  ARRAY(DumpedBody) bodies;
  Map body_by_identity;
  ARRAY(const char *) names; /* NULL where functions of several names started at one address */
  Map name_by_start;
  Buffer bytes, other_bytes;
} DumpedCode;

/* Does nothing if it was opened for that path already. A missing or damaged file is no error. */
int dumped_code_open(DumpedCode *dump, const SymbolSources *sources, const char *path);

/* The bytes are valid until the next call. There are none if the dump has different ones that fit equally well. */
int dumped_code_read(DumpedCode *dump, const SymbolSources *sources, const char *name, const Mapping *mapping,
                     Bytes *code);

/* NULL unless just one function ever started at the address. */
const char *dumped_code_name_at(const DumpedCode *dump, uint64_t address);

void dumped_code_close(DumpedCode *dump);
