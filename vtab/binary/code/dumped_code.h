/* Reads machine code from a jitdump. A profile does not keep the code, so the file is read again. */
#pragma once

#include "vtab/binary/code/decoder.h"
#include "vtab/binary/jit_dump.h"

typedef struct {
  uint64_t offset; /* of the code in the file */
  uint32_t next;   /* another body with the same name, start and size; or NO_ID */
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

/* *code is valid until the next call. It is empty if the dump has differing bodies with this name, start and size. */
int dumped_code_read(DumpedCode *dump, const SymbolSources *sources, const char *name, const Mapping *mapping,
                     Bytes *code);

/* The name of the function that started at the address, or NULL if none or several did. */
const char *dumped_code_name_at(const DumpedCode *dump, uint64_t address);

void dumped_code_close(DumpedCode *dump);
