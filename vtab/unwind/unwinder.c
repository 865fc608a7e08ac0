#include "vtab/unwind/unwinder.h"

#include "vtab/unwind/machine_state.h"

enum { REGISTERS_OF_64_BITS = 2, PC = MAX_REGISTERS, UNUSED, NO_LINK = UNUSED, MAX_FRAMES = 8192 };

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
  MachineState state;
  bool is_interrupted; /* `pc` is the next instruction to run, not a return address */
  bool used_frame_pointer;
} Walk;

static const Architecture *architecture_of(const Machine *machine, const Attr *attr) {
  for (const Architecture *known = architectures; known < architectures + COUNT_OF(architectures); known++) {
    if (machine->arch ? !strcmp(machine->arch, known->name)
                      : (attr->sample_regs_user & 0x1ffffffff) == known->usual_mask)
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
    if (number < MAX_REGISTERS) state_set(&walk->state, number, value);
  }
  /* On x86-64 the last register is the pc, which the rule of a PLT reads. */
  if (architecture->link == NO_LINK) state_set(&walk->state, architecture->register_count - 1, walk->state.pc);
  return state_get(&walk->state, architecture->sp, &walk->state.stack_start) && walk->state.pc;
}

static Yield evaluate(const Walk *walk, Expression expression, uint64_t frame_address, uint64_t *result) {
  return state_evaluate(&walk->state, walk->book->operations.items + expression.first, expression.count, frame_address,
                        result);
}

static UnwindError step_by_rule(Walk *walk, const Rule *rule) {
  MachineState *state = &walk->state;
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
    bool is_known = yield == YIELDS_VALUE || (yield == YIELDS_ADDRESS && state_read(state, *value, value));
    *(is_known ? &restored : &lost) |= UINT32_C(1) << restore->number;
  }
  state->known &= ~lost;
  state_set(state, walk->architecture->sp, frame_address);
  for (; restored; restored &= restored - 1) state_set(state, __builtin_ctz(restored), values[__builtin_ctz(restored)]);
  return state_get(state, rule->return_register, &state->pc) ? UNWOUND : UNWIND_STACK_CUT;
}

static UnwindError step_out_of_stub(Walk *walk) {
  MachineState *state = &walk->state;
  if (state_get(state, walk->architecture->link, &state->pc)) return UNWOUND;
  uint64_t *sp = &state->registers[walk->architecture->sp];
  *sp += sizeof *sp;
  return state_read(state, *sp - sizeof *sp, &state->pc) ? UNWOUND : UNWIND_STACK_CUT;
}

/* AArch64's signal trampoline has no unwind data. Its frame is known by the kernel's copy of the interrupted frame
 * pointer and link register, to which the frame pointer leads. */
static bool step_out_of_arm_signal(Walk *walk) {
  enum { SAVED_REGISTERS = 312, FP = 29, LINK = 30, SP = 31 };
  MachineState *state = &walk->state;
  uint64_t saved[MAX_REGISTERS + 1], fp, copies[2];
  if (walk->architecture->link != LINK || walk->is_interrupted || !state_get(state, FP, &fp)) return false;
  uint64_t start = state->registers[SP] + SAVED_REGISTERS;
  for (size_t i = 0; i < COUNT_OF(saved); i++) {
    if (!state_read(state, start + 8 * i, &saved[i])) return false;
  }
  if (fp < start + sizeof saved || !state_read(state, fp, &copies[0]) || !state_read(state, fp + 8, &copies[1]) ||
      copies[0] != saved[FP] || copies[1] != saved[LINK] || !saved[LINK])
    return false;
  for (uint32_t number = 0; number < MAX_REGISTERS; number++) state_set(state, number, saved[number]);
  state->pc = saved[PC];
  return true;
}

static UnwindError step_by_frame_pointer(Walk *walk, UnwindError failure) {
  const Architecture *architecture = walk->architecture;
  MachineState *state = &walk->state;
  uint64_t fp, caller_fp, sp = state->registers[architecture->sp];
  if (!state_get(state, architecture->fp, &fp)) return failure;
  state->pc = 0;
  if (!fp && walk->used_frame_pointer) return UNWOUND;
  if (fp < sp || fp % 8) return failure;
  if (!state_read(state, fp, &caller_fp) || !state_read(state, fp + 8, &state->pc))
    return walk->used_frame_pointer && fp - sp < MAX_RECORD_SIZE ? UNWIND_STACK_CUT : failure;
  state_set(state, architecture->fp, caller_fp);
  state_set(state, architecture->sp, fp + 16);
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

/* A marker says that the address after it is no return address. */
static int append_frame(Buffer *chain, uint64_t pc, bool is_exact, bool swap) {
  if (is_exact) TRY(chain_append(chain, (uint64_t)CONTEXT_USER, swap));
  return chain_append(chain, pc, swap);
}

static int walk_stack(Unwinder *unwinder, Walk *walk, const Context *context, Buffer *chain, UnwindError *error) {
  const Profile *profile = unwinder->memory->profile;
  MachineState *state = &walk->state;
  Region region = {.first = 1, .last = 0};
  UnwindError if_unmapped = UNWIND_UNMAPPED;
  for (int depth = 0; state->pc && !*error; depth++) {
    uint64_t pc = state->pc, sp = state->registers[walk->architecture->sp], address = pc - !walk->is_interrupted;
    if (address < region.first || address > region.last)
      TRY(memory_find(unwinder->memory, context, MODE_USER, address, &region));
    const Mapping *mapping = &profile->mappings.items[region.mapping];
    const Binary *binary = &profile->binaries.items[mapping->binary];
    const Rule *rule;
    TRY(rule_find(&unwinder->book, binary, mapping, address - mapping->start + mapping->offset, &rule));
    bool is_signal;
    *error = step(walk, rule, &is_signal);
    if (binary->kind == BINARY_NONE && !is_signal && (depth || *error)) {
      *error = if_unmapped;
      if (depth) break;
    }
    TRY(append_frame(chain, pc, walk->is_interrupted || is_signal, state->stack.swap));
    /* Only a leaf may leave the stack pointer where it was, and only a signal may come from another stack. */
    bool has_risen = state->registers[walk->architecture->sp] + walk->is_interrupted > sp;
    if (!*error && state->pc && (!(has_risen || is_signal) || depth == MAX_FRAMES)) *error = UNWIND_NO_DATA;
    if_unmapped = rule->kind == RULE_NO_FILE   ? UNWIND_NO_FILE
                  : rule->kind == RULE_NO_DATA ? UNWIND_NO_DATA
                                               : UNWIND_UNMAPPED;
    state->pc &= walk->architecture->address_bits;
    walk->is_interrupted = is_signal;
  }
  return SQLITE_OK;
}

int unwind(Unwinder *unwinder, const Attr *attr, const Sample *sample, const Context *context, Buffer *chain,
           UnwindError *error) {
  Walk walk = {architecture_of(&unwinder->memory->profile->recording.machine, attr), &unwinder->book,
               .state.stack = sample->stack, .is_interrupted = true};
  *error = UNWOUND;
  if (!sample->register_abi) return SQLITE_OK; /* a kernel thread */
  if (!walk.architecture || sample->register_abi != REGISTERS_OF_64_BITS) {
    *error = UNWIND_UNSUPPORTED;
    return SQLITE_OK;
  }
  unwinder->book.register_count = walk.architecture->register_count;
  if (!load_registers(&walk, attr->sample_regs_user, sample->registers)) return SQLITE_OK;
  return walk_stack(unwinder, &walk, context, chain, error);
}
