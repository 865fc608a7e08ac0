/* Zydis writes AT&T syntax with Intel's mnemonics. This respells it as objdump and perf do, and finds the target. */
#pragma once

#include "vtab/binary/code/decoder.h"

typedef struct {
  char *text;                /* which is overwritten */
  const char *bare_mnemonic; /* without a letter for the size */
  Bytes code;                /* of this instruction */
  uint64_t next_address;
  uint8_t opcode;
  bool is_plain; /* the opcode is one of those that take a single byte */
  uint8_t operand_bits;
} X86Text;

static inline bool opcode_is_x87(uint8_t opcode) { return (opcode & 0xf8) == 0xd8; }

/* Fills in all but the size. */
void att_rewrite(const X86Text *x86, Decoded *decoded);
