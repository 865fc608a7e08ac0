/* Machine instructions, decoded only as far as they steer the flow or touch the registers that unwinding needs. */
#pragma once

#include "vtab/base/bytes.h"

enum { LONGEST_INSTRUCTION = 15 };

/* x86-64 has no link register. There REG_LINK stands for the address that `ret` pops. */
typedef enum { REG_SP, REG_FP, REG_LINK, REG_OTHER } FrameRegister;

typedef enum {
  EFFECT_SET,   /* target = base + offset */
  EFFECT_LOAD,  /* target = the word at base + offset */
  EFFECT_STORE, /* the word at base + offset = target */
} EffectKind;

typedef struct {
  EffectKind kind;
  FrameRegister target, base;
  int64_t offset;
} Effect;

typedef enum {
  FLOW_UNKNOWN, /* a trap, an indirect jump, or bytes that are no instruction */
  FLOW_NEXT,
  FLOW_CALL,
  FLOW_BRANCH, /* to the target or the next instruction */
  FLOW_JUMP,
  FLOW_RETURN,
} Flow;

typedef struct {
  Flow flow;
  uint32_t size;
  bool has_target;
  int64_t target; /* from the instruction's own address */
  uint32_t effect_count;
  Effect effects[3]; /* in order */
} Instruction;

typedef Instruction InstructionDecoder(Bytes code);

Instruction x86_instruction_decode(Bytes code);
Instruction arm_instruction_decode(Bytes code);

static inline void instruction_add(Instruction *instruction, Effect effect) {
  if (effect.target != REG_OTHER) instruction->effects[instruction->effect_count++] = effect;
}

/* Notes that the register gets a value that is not followed. */
static inline void instruction_spoil(Instruction *instruction, FrameRegister target) {
  instruction_add(instruction, (Effect){EFFECT_SET, target, REG_OTHER});
}

/* The signed number in `width` bits of a word, from the bit `shift` up. */
static inline int64_t signed_bits(uint64_t word, int shift, int width) {
  return (int64_t)(word << (64 - shift - width)) >> (64 - width);
}
