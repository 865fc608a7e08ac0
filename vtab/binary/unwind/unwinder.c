#include "vtab/binary/unwind/unwinder.h"

#include "vtab/binary/unwind/registers.h"

enum { LARGEST_STACK_COPY = 0xffff };
enum { PC = MAX_REGISTERS, UNUSED, NO_LINK = UNUSED, MAX_FRAMES = 8192 };

typedef struct {
  const char *name;
  uint64_t usual_mask; /* tells the architecture of a file that does not name it */
  uint32_t register_count, sp, fp, link;
  uint64_t address_bits;     /* the other bits of a pointer may hold a signature */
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
  RuleBook *book;
  Registers state;
  bool is_interrupted;     /* `pc` is the next instruction to run, not a return address */
  bool used_frame_pointer; /* no unwind data led to this frame */
  UnwindOutcome outcome;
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

static UnwindError cut_at(Walk *walk, uint64_t address) {
  walk->outcome.lacked_byte = (int64_t)(address - walk->state.stack_start);
  return UNWIND_STACK_CUT;
}

static UnwindError step_by_rule(Walk *walk, const Rule *rule) {
  Registers *state = &walk->state;
  uint64_t frame_address, values[MAX_REGISTERS];
  Yield yield = evaluate(walk, rule->frame_address, 0, &frame_address);
  if (yield >= YIELDS_BEYOND_STACK) return yield == YIELDS_NOTHING ? UNWIND_NO_DATA : cut_at(walk, frame_address);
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
  return registers_get(state, rule->return_register, &state->pc) ? UNWOUND : cut_at(walk, frame_address);
}

/* A fast path for step_by_rule, for a plain frame that lies wholly in the copy of the stack. */
static bool step_plainly(Walk *walk, const Rule *rule) {
  const PlainFrame *plain = &rule->plain;
  Registers *state = &walk->state;
  if (!plain->is_plain || !(state->known >> plain->base & 1)) return false;
  uint64_t frame_address = state->values[plain->base] + plain->offset, height = frame_address - state->stack_start;
  uint32_t known = state->known | plain->saved;
  if (frame_address < state->stack_start || height > state->stack.left || height < plain->reach ||
      !(known >> rule->return_register & 1))
    return false;
  const uint8_t *top = state->stack.at + height;
  state->known = known;
  registers_set(state, walk->architecture->sp, frame_address);
  for (const SavedSlot *slot = plain->slots; slot < plain->slots + plain->count; slot++)
    state->values[slot->number] = load_u64(top - slot->depth, state->stack.swap);
  state->pc = state->values[rule->return_register];
  return true;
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

static bool value_of_traced(const Walk *walk, Traced traced, uint64_t *value) {
  const Architecture *architecture = walk->architecture;
  const uint32_t numbers[] = {
      [REG_SP] = architecture->sp, [REG_FP] = architecture->fp, [REG_LINK] = architecture->link};
  if (!traced.kind || !registers_get(&walk->state, numbers[traced.base], value)) return false;
  *value += (uint64_t)traced.offset;
  return traced.kind == TRACED_SUM || registers_read(&walk->state, *value, value);
}

static void return_as_traced(Walk *walk, const TracedRegisters *traced, uint64_t pc) {
  const Architecture *architecture = walk->architecture;
  uint64_t sp = 0, fp;
  value_of_traced(walk, traced->values[REG_SP], &sp);
  if (value_of_traced(walk, traced->values[REG_FP], &fp)) {
    registers_set(&walk->state, architecture->fp, fp);
  } else {
    walk->state.known &= ~(UINT32_C(1) << architecture->fp);
  }
  registers_set(&walk->state, architecture->sp, sp);
  walk->state.pc = pc;
}

/* A call comes before a return address, unless the kernel made it up for a signal handler, or makecontext did. */
static int may_be_return_address(RuleBook *book, uint64_t address, bool *result) {
  Call call;
  CodePlace place;
  const Rule *rule;
  TRY(call_before(&book->files, address, &call));
  if ((*result = call.kind != CALL_NONE) || !call.site.file) return SQLITE_OK;
  book->files.locate(book->files.context, address - 1, &place);
  TRY(rule_find(book, &place, address - 1, true, &rule));
  *result = rule->kind == RULE_SIGNAL || rule->is_planted;
  return SQLITE_OK;
}

/* Reads the return address from where the code itself will read it, and steps there if it is plausible. *expected is
 * set to it either way. */
static int step_by_code(Walk *walk, const Rule *rule, uint64_t *expected, bool *has_stepped) {
  static const TracedRegisters frameless[] = {
      {{{TRACED_SUM, REG_SP}, {TRACED_SUM, REG_FP}, {TRACED_SUM, REG_LINK}}},
      {{{TRACED_SUM, REG_SP, 8}, {TRACED_SUM, REG_FP}, {TRACED_WORD, REG_SP}}},
  };
  bool is_traced = rule_is_traced(rule);
  TracedRegisters traced = is_traced ? rule->traced : frameless[walk->architecture->link == NO_LINK];
  uint64_t pc;
  if (!(is_traced || walk->is_interrupted) || !value_of_traced(walk, traced.values[REG_LINK], &pc)) return SQLITE_OK;
  pc &= walk->architecture->address_bits;
  if (is_traced) {
    *expected = pc;
    TRY(may_be_return_address(walk->book, pc, has_stepped));
  } else { /* a function that never returns may still be seen to have made no frame */
    Reach reach;
    TRY(call_reaches(&walk->book->files, pc, walk->state.pc, &reach));
    *has_stepped = reach == REACHED_WITHOUT_FRAME;
  }
  if (*has_stepped) return_as_traced(walk, &traced, pc);
  return SQLITE_OK;
}

/* Whether the code will take its return address from beyond the bytes that were copied. */
static bool returns_beyond_copy(const Walk *walk, const Rule *rule) {
  if (!rule_is_traced(rule)) return false;
  Traced link = rule->traced.values[REG_LINK];
  return link.kind == TRACED_WORD && link.base == REG_SP && link.offset >= 0 &&
         !value_of_traced(walk, link, &(uint64_t){0});
}

/* All Go code keeps a frame pointer, which is 0 in a stack's outermost frame. */
static UnwindError step_in_go(Walk *walk, const Rule *rule) {
  walk->used_frame_pointer = true;
  UnwindError error = step_by_frame_pointer(walk, UNWIND_NO_DATA);
  walk->outcome.leaves_stack = error == UNWIND_NO_DATA || (error && rule->switches_stack);
  return error ? UNWIND_STACK_CUT : UNWOUND;
}

static int step_without_data(Walk *walk, const Rule *rule, bool is_in_file) {
  UnwindOutcome *outcome = &walk->outcome;
  uint64_t expected = 0;
  bool has_stepped = false;
  if (is_in_file && rule->kind != RULE_NO_FILE) TRY(step_by_code(walk, rule, &expected, &has_stepped));
  if (has_stepped) return SQLITE_OK;
  if (returns_beyond_copy(walk, rule)) {
    outcome->error = UNWIND_STACK_CUT;
  } else if (rule->kind == RULE_GO_FRAME) {
    outcome->error = step_in_go(walk, rule);
  } else {
    outcome->error = step_by_frame_pointer(walk, rule->kind == RULE_NO_FILE ? UNWIND_NO_FILE : UNWIND_NO_DATA);
    outcome->may_skip_caller |= !outcome->error && walk->is_interrupted && is_in_file && rule->kind == RULE_NO_DATA &&
                                (walk->state.pc & walk->architecture->address_bits) != expected;
  }
  return SQLITE_OK;
}

/* Moves to the caller, or to a `pc` of 0 at the end. Says whether the frame that it leaves is a signal's. */
static int step(Walk *walk, const Rule *rule, bool is_in_file, bool *is_signal) {
  bool has_rule = rule->kind >= RULE_STUB;
  *is_signal = rule->kind != RULE_CALL && step_out_of_arm_signal(walk);
  if (*is_signal) return SQLITE_OK;
  *is_signal = rule->kind == RULE_SIGNAL;
  if (rule->kind == RULE_OUTERMOST || rule->is_planted) {
    walk->state.pc = 0;
  } else if (rule->kind == RULE_STUB) {
    walk->outcome.error = step_out_of_stub(walk);
  } else if (has_rule) {
    walk->outcome.error = step_plainly(walk, rule) ? UNWOUND : step_by_rule(walk, rule);
  } else {
    TRY(step_without_data(walk, rule, is_in_file));
  }
  walk->used_frame_pointer = !has_rule;
  return SQLITE_OK;
}

static int walk_stack(Unwinder *unwinder, Walk *walk) {
  Registers *state = &walk->state;
  UnwindFiles *files = &unwinder->book.files;
  UnwindError *error = &walk->outcome.error, if_unmapped = UNWIND_UNMAPPED;
  CodePlace place = {{.first = 1, .last = 0}};
  for (int depth = 0; state->pc && !*error; depth++) {
    uint64_t pc = state->pc, sp = state->values[walk->architecture->sp], address = pc - !walk->is_interrupted;
    if (address < place.region.first || address > place.region.last) files->locate(files->context, address, &place);
    BinaryKind kind = place.binary->kind;
    const Rule *rule;
    TRY(rule_find(&unwinder->book, &place, address, !walk->is_interrupted, &rule));
    Rule kept;
    if (rule->kind < RULE_STUB) { /* such a step looks up other rules, which may move this one */
      kept = *rule;
      rule = &kept;
    }
    bool is_signal;
    TRY(step(walk, rule, kind == BINARY_FILE || kind == BINARY_VDSO, &is_signal));
    if (kind == BINARY_NONE && !is_signal && (depth || *error)) {
      *error = if_unmapped;
      if (depth) break;
    }
    TRY(array_push(&unwinder->frames, (UnwoundFrame){pc, walk->is_interrupted || is_signal || rule->is_planted}));
    /* Only a leaf may leave the stack pointer where it was, and only a signal may come from another stack. */
    bool has_risen = state->values[walk->architecture->sp] + walk->is_interrupted > sp;
    if (!*error && state->pc && (!(has_risen || is_signal) || depth == MAX_FRAMES)) *error = UNWIND_NO_DATA;
    walk->outcome.leaves_stack |=
        is_signal && state->values[walk->architecture->sp] - state->stack_start > LARGEST_STACK_COPY;
    if_unmapped = rule->kind == RULE_NO_FILE ? UNWIND_NO_FILE
                  : rule->kind < RULE_STUB   ? UNWIND_NO_DATA
                                             : UNWIND_UNMAPPED;
    state->pc &= walk->architecture->address_bits;
    walk->is_interrupted = is_signal;
  }
  return SQLITE_OK;
}

int unwind(Unwinder *unwinder, const StackCopy *copy, UnwindOutcome *outcome) {
  Walk walk = {architecture_of(copy), &unwinder->book, .state.stack = copy->stack, .is_interrupted = true};
  unwinder->frames.count = 0;
  *outcome = (UnwindOutcome){walk.architecture && copy->has_64_bits ? UNWOUND : UNWIND_UNSUPPORTED};
  if (outcome->error || !load_registers(&walk, copy->register_mask, copy->registers)) return SQLITE_OK;
  unwinder->book.register_count = walk.architecture->register_count;
  unwinder->book.sp = walk.architecture->sp;
  TRY(walk_stack(unwinder, &walk));
  *outcome = walk.outcome;
  return SQLITE_OK;
}

void unwinder_free(Unwinder *unwinder) {
  rule_book_free(&unwinder->book);
  array_free(&unwinder->frames);
}
