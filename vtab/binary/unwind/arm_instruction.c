/* Decodes AArch64 instructions, as far as instruction.h needs. */
#include "vtab/binary/unwind/instruction.h"

enum { INSTRUCTION_SIZE = 4, POST_INDEX = 1, PRE_INDEX = 3 };

static bool matches(uint32_t word, uint32_t mask, uint32_t pattern) { return (word & mask) == pattern; }

/* Number 31 is the stack pointer in an address, and the zero register in data. */
static FrameRegister data_register(uint32_t word, int shift) {
  uint32_t number = word >> shift & 31;
  return number == 29 ? REG_FP : number == 30 ? REG_LINK : REG_OTHER;
}

static FrameRegister address_register(uint32_t word, int shift) {
  return (word >> shift & 31) == 31 ? REG_SP : data_register(word, shift);
}

static Instruction towards(Flow flow, int64_t instructions) {
  return (Instruction){flow, INSTRUCTION_SIZE, true, instructions * INSTRUCTION_SIZE};
}

static Instruction decode_flow(uint32_t word) {
  if (matches(word, 0x7c000000, 0x14000000))
    return towards(word >> 31 ? FLOW_CALL : FLOW_JUMP, signed_bits(word, 0, 26));
  if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7e000000, 0x34000000)) /* b.cond, cbz */
    return towards(FLOW_BRANCH, signed_bits(word, 5, 19));
  if (matches(word, 0x7e000000, 0x36000000)) return towards(FLOW_BRANCH, signed_bits(word, 5, 14)); /* tbz */
  Flow flow = FLOW_NEXT;
  if (matches(word, 0xfefff000, 0xd63f0000)) { /* blr, blraa */
    flow = FLOW_CALL;
  } else if (word == 0xd65f03c0 || matches(word, 0xfffffbff, 0xd65f0bff)) { /* ret, retaa */
    flow = FLOW_RETURN;
  } else if (matches(word, 0xfe000000, 0xd6000000) || matches(word, 0xffe00000, 0xd4200000) ||
             !(word >> 16)) { /* br, brk, udf */
    flow = FLOW_UNKNOWN;
  }
  return (Instruction){flow, INSTRUCTION_SIZE};
}

typedef struct {
  FrameRegister registers[2];
  bool is_load, is_whole; /* of all 64 bits */
  uint32_t indexing;
  int64_t offset;
} Transfer;

static void add_transfer(Instruction *instruction, uint32_t word, Transfer transfer) {
  FrameRegister base = address_register(word, 5);
  int64_t offset = transfer.indexing == POST_INDEX ? 0 : transfer.offset;
  /* A register that is both the base and loaded must change last. */
  for (int i = 0, first = transfer.registers[0] == base; i < 2; i++) {
    FrameRegister target = transfer.registers[first ^ i];
    if (!transfer.is_load && !transfer.is_whole) continue;
    instruction_add(instruction, (Effect){transfer.is_load ? EFFECT_LOAD : EFFECT_STORE, target,
                                          transfer.is_whole ? base : REG_OTHER, offset + 8 * (first ^ i)});
  }
  if (transfer.indexing == POST_INDEX || transfer.indexing == PRE_INDEX)
    instruction_add(instruction, (Effect){EFFECT_SET, base, base, transfer.offset});
}

static void add_memory_effects(Instruction *instruction, uint32_t word) {
  bool is_vector = word >> 26 & 1;
  uint32_t size = word >> 30;
  FrameRegister first = is_vector ? REG_OTHER : data_register(word, 0);
  Transfer single = {{first, REG_OTHER}, word >> 22 & 3, size == 3};
  if (matches(word, 0x3a000000, 0x28000000)) { /* ldp, stp */
    int64_t scale = is_vector ? 4 << size : size == 2 ? 8 : 4;
    add_transfer(instruction, word,
                 (Transfer){{first, is_vector ? REG_OTHER : data_register(word, 10)},
                            word >> 22 & 1,
                            size == 2,
                            word >> 23 & 3,
                            signed_bits(word, 15, 7) * scale});
  } else if (matches(word, 0x3b200000, 0x38000000)) { /* ldur and stur, and ldr and str that move their base */
    single.indexing = word >> 10 & 3;
    single.offset = signed_bits(word, 12, 9);
    add_transfer(instruction, word, single);
  } else if (matches(word, 0x3b000000, 0x39000000)) { /* ldr, str */
    single.offset = (word >> 10 & 0xfff) << size;
    add_transfer(instruction, word, single);
  } else if (matches(word, 0xbe800000, 0x0c800000)) { /* ld1 and st1 that move their base */
    instruction_spoil(instruction, address_register(word, 5));
  }
}

static void add_arithmetic_effects(Instruction *instruction, uint32_t word) {
  bool may_set_sp = matches(word, 0x3fe00000, 0x0b200000) ||                            /* add or sub with a register */
                    (matches(word, 0x1f800000, 0x12000000) && (word >> 29 & 3) != 3) || /* and */
                    matches(word, 0xffa0f800, 0x04205000);                              /* addvl */
  if (matches(word, 0xbf800000, 0x91000000)) {                                          /* add or sub with a constant */
    int64_t constant = (word >> 10 & 0xfff) << (word >> 22 & 1) * 12;
    instruction_add(instruction, (Effect){EFFECT_SET, address_register(word, 0), address_register(word, 5),
                                          word >> 30 & 1 ? -constant : constant});
  } else if (may_set_sp) {
    instruction_spoil(instruction, address_register(word, 0));
  } else if (matches(word, 0x1c000000, 0x10000000) || matches(word, 0x0e000000, 0x0a000000)) {
    instruction_spoil(instruction, data_register(word, 0));
  }
}

Instruction arm_instruction_decode(Bytes code) {
  code.swap = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__; /* instructions are little-endian in any program */
  uint32_t word = bytes_u32(&code);
  Instruction instruction = decode_flow(word);
  if (instruction.flow == FLOW_CALL) instruction_spoil(&instruction, REG_LINK);
  add_memory_effects(&instruction, word);
  add_arithmetic_effects(&instruction, word);
  return instruction;
}
