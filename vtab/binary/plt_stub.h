/* The machine code of PLT stubs. Each jumps through a slot of the GOT, and that says what it calls, whichever linker
 * laid the stubs out and in whatever order. */
#pragma once

#include "vtab/base/bytes.h"

typedef struct {
  uint64_t address, slot;
  uint64_t size; /* at most: it also ends where the next one starts */
  bool is_short; /* a jump alone, padded to 8 bytes */
} PltStub;

/* Completes the stub if one starts at its `address`, where `code` does. `got` is the address of the GOT. */
typedef bool StubDecoder(Bytes code, uint64_t got, PltStub *stub);

typedef struct {
  uint16_t machine;
  uint16_t alignment; /* of a stub within its section */
  StubDecoder *decode;
} StubFormat;

/* NULL for a machine whose stubs are not known. */
const StubFormat *stub_format_of(uint16_t machine);
