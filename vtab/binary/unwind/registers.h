/* A thread's registers and stack as they were recorded, and DWARF expressions over them. */
#pragma once

#include "vtab/base/bytes.h"
#include "vtab/binary/unwind/rules.h"

typedef struct {
  uint64_t pc;
  uint64_t values[MAX_REGISTERS]; /* by DWARF number */
  uint32_t known;                 /* a bit for each */
  Bytes stack;
  uint64_t stack_start;
} Registers;

static inline bool registers_read(const Registers *state, uint64_t address, uint64_t *value) {
  uint64_t offset = address - state->stack_start;
  if (offset >= state->stack.left || state->stack.left - offset < sizeof *value) return false;
  *value = load_u64(state->stack.at + offset, state->stack.swap);
  return true;
}

static inline bool registers_get(const Registers *state, uint64_t number, uint64_t *value) {
  if (number >= MAX_REGISTERS || !(state->known >> number & 1)) return false;
  *value = state->values[number];
  return true;
}

static inline void registers_set(Registers *state, uint32_t number, uint64_t value) {
  state->values[number] = value;
  state->known |= UINT32_C(1) << number;
}

typedef enum { YIELDS_ADDRESS, YIELDS_VALUE, YIELDS_BEYOND_STACK, YIELDS_NOTHING } Yield;

/* With YIELDS_BEYOND_STACK, *result is the address that could not be read. */
Yield registers_evaluate(const Registers *state, const Dwarf_Op *operations, uint32_t count, uint64_t frame_address,
                         uint64_t *result);
