#include "vtab/binary/unwind/registers.h"

#include <dwarf.h>

enum { STACK_SIZE = 16 };

/* If the operation only pushes a value, and that value is known, sets *value and returns true. */
static bool operand_of(const Registers *state, const Dwarf_Op *operation, uint64_t frame_address, uint64_t *value) {
  uint8_t atom = operation->atom;
  bool is_short = atom >= DW_OP_breg0 && atom <= DW_OP_breg31;
  if (is_short || atom == DW_OP_bregx) {
    if (!registers_get(state, is_short ? (uint64_t)atom - DW_OP_breg0 : operation->number, value)) return false;
    *value += is_short ? operation->number : operation->number2;
    return true;
  }
  bool is_literal = atom >= DW_OP_lit0 && atom <= DW_OP_lit31;
  *value = atom == DW_OP_call_frame_cfa ? frame_address : is_literal ? (uint64_t)atom - DW_OP_lit0 : operation->number;
  return atom == DW_OP_call_frame_cfa || is_literal || (atom >= DW_OP_const1u && atom <= DW_OP_consts);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right) {
  int order = COMPARE((int64_t)*left, (int64_t)right);
  // clang-format off
  switch (atom) {
    case DW_OP_plus: *left += right; break;
    case DW_OP_minus: *left -= right; break;
    case DW_OP_mul: *left *= right; break;
    case DW_OP_and: *left &= right; break;
    case DW_OP_or: *left |= right; break;
    case DW_OP_shl: *left <<= right % 64; break;
    case DW_OP_shr: *left >>= right % 64; break;
    case DW_OP_ge: *left = order >= 0; break;
    case DW_OP_lt: *left = order < 0; break;
    case DW_OP_drop: break;
    default: return false;
  }
  // clang-format on
  return true;
}

/* Knows the operations that compilers, linkers and C libraries use in unwind data. */
Yield registers_evaluate(const Registers *state, const Dwarf_Op *operations, uint32_t count, uint64_t frame_address,
                         uint64_t *result) {
  uint64_t stack[STACK_SIZE], *top = stack;
  Yield yield = YIELDS_ADDRESS;
  *top = 0;
  for (const Dwarf_Op *operation = operations; operation < operations + count; operation++) {
    uint8_t atom = operation->atom;
    if (atom == DW_OP_plus_uconst) {
      *top += operation->number;
    } else if (atom == DW_OP_regx) {
      return registers_get(state, operation->number, result) ? YIELDS_VALUE : YIELDS_NOTHING;
    } else if (atom == DW_OP_stack_value) {
      yield = YIELDS_VALUE;
    } else if (atom == DW_OP_deref) {
      *result = *top;
      if (!registers_read(state, *top, top)) return YIELDS_BEYOND_STACK;
    } else if (top + 1 < stack + STACK_SIZE && operand_of(state, operation, frame_address, top + 1)) {
      top++;
    } else if (top > stack && combine(atom, top - 1, *top)) {
      top--;
    } else {
      return YIELDS_NOTHING;
    }
  }
  *result = *top;
  return top > stack ? yield : YIELDS_NOTHING;
}
