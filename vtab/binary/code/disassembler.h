/* Machine code as text. The libraries that do it are loaded when first needed, so that perfsql works without them. */
#pragma once

#include "vtab/binary/code/decoder.h"

/* Zero-initialise. */
typedef struct {
  const Decoder *decoder; /* NULL if no library knows the machine */
  void *library, *state;  /* NULL if it cannot be used */
  Machine machine;
} Disassembler;

/* Does nothing if it is open for that machine already. A missing library is no error. */
int disassembler_open(Disassembler *disassembler, Machine machine);

/* What to install, or NULL if nothing is missing or nothing would help. */
const char *disassembler_advice(const Disassembler *disassembler);

/* Needs a `state`, and takes at least one of the bytes, whether or not they decode. */
void disassembler_decode(const Disassembler *disassembler, Bytes code, uint64_t address, Decoded *decoded);

void disassembler_close(Disassembler *disassembler);
