#include "vtab/binary/unwind/unwinder.h"

#include "vtab/binary/unwind/registers.h"

enum { LARGEST_STACK_COPY = 0xffff };
enum { PC = MAX_REGISTERS, UNUSED, NO_LINK = UNUSED, MAX_FRAMES = 8192 };

typedef struct {
  const char *name;
  uint64_t usual_mask; /* tells the architecture of a file that does not name it */
  uint32_t register_count, sp, fp, link;
  uint64_t address_bits;     /* the others may hold a signature */
  uint8_t dwarf_numbers[33]; /* by perf's number */
} Architecture;

// clang-format off
static const Architecture architectures[] = {
    {"x86_64", 0xff0fff, 17, 7, 6, NO_LINK, UINT64_MAX,
     {0, 3, 2, 1, 4, 5, 6, 7, PC, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, 8, 9, 10, 11, 12, 13, 14, 15,
      UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED}},
    {"aarch64", 0x1ffffffff, 32, 31, 29, 30, (UINT64_C(1) << 48) - 1,
     {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30,
      31, PC}},
};
// clang-format on

typedef struct {
  const Architecture *architecture;
  const RuleBook *book;
  Registers state;
  bool is_interrupted; /* `pc` is the next instruction to run, not a return address */
  bool used_frame_pointer;
} Walk;

static const Architecture *architecture_of(const StackCopy *copy) {
  for (const Architecture *known = architectures; known < architectures + COUNT_OF(architectures); known++) {
    if (copy->architecture ? !strcmp(copy->architecture, known->name)
                           : (copy->register_mask & 0x1ffffffff) == known->usual_mask)
      return known;
  }
  return NULL;
}

static bool load_registers(Walk *walk, uint64_t mask, Bytes values) {
  const Architecture *architecture = walk->architecture;
  for (size_t bit = 0; bit < COUNT_OF(architecture->dwarf_numbers); bit++) {
    if (!(mask >> bit & 1)) continue;
    uint64_t value = bytes_u64(&values);
    uint8_t number = architecture->dwarf_numbers[bit];
    if (number == PC) walk->state.pc = value;
    if (number < MAX_REGISTERS) registers_set(&walk->state, number, value);
  }
  /* On x86-64 the last register is the pc, which the rule of a PLT reads. */
  if (architecture->link == NO_LINK) registers_set(&walk->state, architecture->register_count - 1, walk->state.pc);
  return registers_get(&walk->state, architecture->sp, &walk->state.stack_start) && walk->state.pc;
}

static Yield evaluate(const Walk *walk, Expression expression, uint64_t frame_address, uint64_t *result) {
  return registers_evaluate(&walk->state, walk->book->operations.items + expression.first, expression.count,
                            frame_address, result);
}

static UnwindError step_by_rule(Walk *walk, const Rule *rule) {
  Registers *state = &walk->state;
  uint64_t frame_address, values[MAX_REGISTERS];
  Yield yield = evaluate(walk, rule->frame_address, 0, &frame_address);
  if (yield >= YIELDS_BEYOND_STACK) return yield == YIELDS_NOTHING ? UNWIND_NO_DATA : UNWIND_STACK_CUT;
  uint32_t restored = 0, lost = 0;
  for (uint32_t i = rule->first_restore; i < rule->end_restore; i++) {
    const Restore *restore = &walk->book->restores.items[i];
    uint64_t *value = &values[restore->number];
    yield = evaluate(walk, restore->place, frame_address, value);
    /* Within an epilogue, a register that was saved below the stack pointer has its old value again. */
    if (yield == YIELDS_ADDRESS && *value < state->stack_start && restore->number != rule->return_register) continue;
    bool is_known = yield == YIELDS_VALUE || (yield == YIELDS_ADDRESS && registers_read(state, *value, value));
    *(is_known ? &restored : &lost) |= UINT32_C(1) << restore->number;
  }
  state->known &= ~lost;
  registers_set(state, walk->architecture->sp, frame_address);
  for (; restored; restored &= restored - 1)
    registers_set(state, __builtin_ctz(restored), values[__builtin_ctz(restored)]);
  return registers_get(state, rule->return_register, &state->pc) ? UNWOUND : UNWIND_STACK_CUT;
}

static UnwindError step_out_of_stub(Walk *walk) {
  Registers *state = &walk->state;
  if (registers_get(state, walk->architecture->link, &state->pc)) return UNWOUND;
  uint64_t *sp = &state->values[walk->architecture->sp];
  *sp += sizeof *sp;
  return registers_read(state, *sp - sizeof *sp, &state->pc) ? UNWOUND : UNWIND_STACK_CUT;
}

/* AArch64's signal trampoline has no unwind data. Its frame is known by the kernel's copy of the interrupted frame
 * pointer and link register, to which the frame pointer leads. */
static bool step_out_of_arm_signal(Walk *walk) {
  enum { SAVED_REGISTERS = 312, FP = 29, LINK = 30, SP = 31 };
  Registers *state = &walk->state;
  uint64_t saved[MAX_REGISTERS + 1], fp, copies[2];
  if (walk->architecture->link != LINK || walk->is_interrupted || !registers_get(state, FP, &fp)) return false;
  uint64_t start = state->values[SP] + SAVED_REGISTERS;
  for (size_t i = 0; i < COUNT_OF(saved); i++) {
    if (!registers_read(state, start + 8 * i, &saved[i])) return false;
  }
  if (fp < start + sizeof saved || !registers_read(state, fp, &copies[0]) ||
      !registers_read(state, fp + 8, &copies[1]) || copies[0] != saved[FP] || copies[1] != saved[LINK] || !saved[LINK])
    return false;
  for (uint32_t number = 0; number < MAX_REGISTERS; number++) registers_set(state, number, saved[number]);
  state->pc = saved[PC];
  return true;
}

static UnwindError step_by_frame_pointer(Walk *walk, UnwindError failure) {
  const Architecture *architecture = walk->architecture;
  Registers *state = &walk->state;
  uint64_t fp, caller_fp, sp = state->values[architecture->sp];
  if (!registers_get(state, architecture->fp, &fp)) return failure;
  state->pc = 0;
  if (!fp && walk->used_frame_pointer) return UNWOUND;
  if (fp < sp || fp % 8) return failure;
  if (!registers_read(state, fp, &caller_fp) || !registers_read(state, fp + 8, &state->pc))
    return walk->used_frame_pointer && fp - sp < LARGEST_STACK_COPY ? UNWIND_STACK_CUT : failure;
  registers_set(state, architecture->fp, caller_fp);
  registers_set(state, architecture->sp, fp + 16);
  return state->pc ? UNWOUND : failure;
}

/* Moves to the caller, or to a `pc` of 0 at the end. Says whether the frame that it leaves is a signal's. */
static UnwindError step(Walk *walk, const Rule *rule, bool *is_signal) {
  bool has_rule = rule->kind > RULE_NO_DATA;
  *is_signal = rule->kind != RULE_CALL && step_out_of_arm_signal(walk);
  if (*is_signal) return UNWOUND;
  *is_signal = rule->kind == RULE_SIGNAL;
  if (rule->kind == RULE_OUTERMOST) walk->state.pc = 0;
  UnwindError error = rule->kind == RULE_OUTERMOST ? UNWOUND
                      : rule->kind == RULE_STUB    ? step_out_of_stub(walk)
                      : has_rule
                          ? step_by_rule(walk, rule)
                          : step_by_frame_pointer(walk, rule->kind == RULE_NO_FILE ? UNWIND_NO_FILE : UNWIND_NO_DATA);
  walk->used_frame_pointer = !has_rule;
  return error;
}

static int walk_stack(Unwinder *unwinder, Walk *walk, UnwindError *error) {
  Registers *state = &walk->state;
  CodePlace place = {{.first = 1, .last = 0}};
  UnwindError if_unmapped = UNWIND_UNMAPPED;
  for (int depth = 0; state->pc && !*error; depth++) {
    uint64_t pc = state->pc, sp = state->values[walk->architecture->sp], address = pc - !walk->is_interrupted;
    if (address < place.region.first || address > place.region.last)
      TRY(unwinder->locate(unwinder->context, address, &place));
    const Mapping *mapping = place.mapping;
    const Binary *binary = place.binary;
    const Rule *rule;
    TRY(rule_find(&unwinder->book, binary, mapping, address - mapping->start + mapping->offset, &rule));
    bool is_signal;
    *error = step(walk, rule, &is_signal);
    if (binary->kind == BINARY_NONE && !is_signal && (depth || *error)) {
      *error = if_unmapped;
      if (depth) break;
    }
    TRY(array_push(&unwinder->frames, (UnwoundFrame){pc, walk->is_interrupted || is_signal}));
    /* Only a leaf may leave the stack pointer where it was, and only a signal may come from another stack. */
    bool has_risen = state->values[walk->architecture->sp] + walk->is_interrupted > sp;
    if (!*error && state->pc && (!(has_risen || is_signal) || depth == MAX_FRAMES)) *error = UNWIND_NO_DATA;
    if_unmapped = rule->kind == RULE_NO_FILE   ? UNWIND_NO_FILE
                  : rule->kind == RULE_NO_DATA ? UNWIND_NO_DATA
                                               : UNWIND_UNMAPPED;
    state->pc &= walk->architecture->address_bits;
    walk->is_interrupted = is_signal;
  }
  return SQLITE_OK;
}

int unwind(Unwinder *unwinder, const StackCopy *copy, UnwindError *error) {
  Walk walk = {architecture_of(copy), &unwinder->book, .state.stack = copy->stack, .is_interrupted = true};
  unwinder->frames.count = 0;
  *error = walk.architecture && copy->has_64_bits ? UNWOUND : UNWIND_UNSUPPORTED;
  if (*error || !load_registers(&walk, copy->register_mask, copy->registers)) return SQLITE_OK;
  unwinder->book.register_count = walk.architecture->register_count;
  return walk_stack(unwinder, &walk, error);
}

void unwinder_free(Unwinder *unwinder) {
  rule_book_free(&unwinder->book);
  array_free(&unwinder->frames);
}
