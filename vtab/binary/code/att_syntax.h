/* Zydis writes AT&T syntax with Intel's mnemonics. This respells it as objdump and perf do, and finds the target. */
#pragma once

#include "vtab/binary/code/decoder.h"

typedef struct {
  char *text; /* which is overwritten */
  uint64_t next_address;
  uint8_t opcode;
  bool is_plain; /* the opcode is one of those that take a single byte */
  uint8_t operand_bits;
} X86Text;

/* Fills in all but the size. */
void att_rewrite(const X86Text *x86, Decoded *decoded);
