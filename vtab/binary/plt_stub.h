/* Decodes PLT stubs. Each jumps through a slot of the GOT, and the slot's relocation names the function that it calls.
 * This holds for any linker and any order of the stubs. */
#pragma once

#include "vtab/base/bytes.h"

typedef struct {
  uint64_t address, slot;
  uint64_t size; /* an upper bound, since a stub also ends where the next one starts */
  bool is_short; /* a jump alone, padded to 8 bytes */
} PltStub;

/* If `code`, which lies at stub->address, starts with a stub, fills in the rest of `stub` and returns true. `got` is
 * the address of the GOT. */
typedef bool StubDecoder(Bytes code, uint64_t got, PltStub *stub);

typedef struct {
  uint16_t machine;
  uint16_t alignment; /* of a stub within its section */
  StubDecoder *decode;
} StubFormat;

/* NULL for a machine whose stubs are not known. */
const StubFormat *stub_format_of(uint16_t machine);
