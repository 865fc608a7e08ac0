/* Zydis writes AT&T syntax with Intel's mnemonics. This respells an instruction as objdump and perf show it, and finds
 * the target of a call or jump. */
#pragma once

#include "vtab/binary/code/decoder.h"

typedef struct {
  char *text;                /* Zydis's text, which att_rewrite overwrites */
  const char *bare_mnemonic; /* without a letter for the size */
  Bytes code;                /* of this instruction */
  uint64_t next_address;
  uint8_t opcode;
  bool is_plain; /* the opcode is one of those that take a single byte */
  uint8_t operand_bits;
} X86Text;

static inline bool opcode_is_x87(uint8_t opcode) { return (opcode & 0xf8) == 0xd8; }

/* Fills in all of `decoded` but its size. */
void att_rewrite(const X86Text *x86, Decoded *decoded);
