/* Turns machine code into text. Zydis or Capstone does that, and is loaded only when it is first needed. */
#pragma once

#include "vtab/binary/code/decoder.h"

/* Zero-initialise. */
typedef struct {
  const Decoder *decoder; /* NULL if no library knows the machine */
  void *library, *state;  /* NULL if the library is missing or unusable */
  Machine machine;
} Disassembler;

/* Does nothing if it is open for that machine already. A missing library is no error. */
int disassembler_open(Disassembler *disassembler, Machine machine);

/* What to install, or NULL if nothing is missing or nothing would help. */
const char *disassembler_advice(const Disassembler *disassembler);

/* Decodes one instruction; `state` must be set. decoded->size is at least 1, even for bytes that do not decode. */
void disassembler_decode(const Disassembler *disassembler, Bytes code, uint64_t address, Decoded *decoded);

void disassembler_close(Disassembler *disassembler);
