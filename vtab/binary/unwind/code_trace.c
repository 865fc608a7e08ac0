#include "vtab/binary/unwind/code_trace.h"

/* A trace gives up at these limits. */
enum { MOST_STEPS = 16384, MOST_BRANCHES = 256, MOST_WAITING_PATHS = 32 };

typedef struct {
  Traced place, value;
} Saved;

typedef struct {
  uint64_t address; /* of the next instruction */
  TracedRegisters registers;
  Saved saved[REG_OTHER]; /* where each register was first stored */
  Traced sp_at_call;      /* the stack pointer at the first call at which it was known */
} Path;

typedef enum { GO_ON, DEAD_END, FOUND } Verdict;

/* Called after each instruction of a path, to decide whether the search goes on. */
typedef Verdict Judge(const Path *path, const Instruction *instruction, const void *goal);

typedef struct {
  Judge *judge;
  const void *goal;
  Path path; /* at the end, the one that was found */
  bool is_found;
  uint32_t waiting_count, branch_count;
  Path waiting[MOST_WAITING_PATHS];
  uint64_t branches[MOST_BRANCHES];
} Search;

static InstructionDecoder *decoder_of(CodeAddress code) {
  uint16_t machine = code_machine(code);
  return machine == EM_X86_64 ? x86_instruction_decode : machine == EM_AARCH64 ? arm_instruction_decode : NULL;
}

static Traced first_value(FrameRegister which) { return (Traced){TRACED_SUM, which}; }

static bool are_same(Traced a, Traced b) {
  return a.kind && a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static bool is_unchanged(const Path *path, FrameRegister which) {
  return are_same(path->registers.values[which], first_value(which));
}

static Path path_from(uint64_t address) {
  return (Path){address, {{first_value(REG_SP), first_value(REG_FP), first_value(REG_LINK)}}};
}

static Traced sum_of(const Path *path, FrameRegister base, int64_t offset) {
  Traced value = base == REG_OTHER ? (Traced){0} : path->registers.values[base];
  if (value.kind != TRACED_SUM) return offset ? (Traced){0} : value;
  value.offset += offset;
  return value;
}

static Traced word_at(const Path *path, Traced place) {
  if (place.kind != TRACED_SUM) return (Traced){0};
  for (const Saved *saved = path->saved; saved < path->saved + REG_OTHER; saved++) {
    if (are_same(saved->place, place)) return saved->value;
  }
  return (Traced){TRACED_WORD, place.base, place.offset};
}

static void apply(Path *path, const Instruction *instruction) {
  for (const Effect *effect = instruction->effects; effect < instruction->effects + instruction->effect_count;
       effect++) {
    Traced sum = sum_of(path, effect->base, effect->offset), *target = &path->registers.values[effect->target];
    if (effect->kind != EFFECT_STORE) {
      *target = effect->kind == EFFECT_SET ? sum : word_at(path, sum);
    } else if (!path->saved[effect->target].place.kind) {
      path->saved[effect->target] = (Saved){sum, *target};
    }
  }
  if (instruction->flow == FLOW_CALL && !path->sp_at_call.kind) path->sp_at_call = path->registers.values[REG_SP];
}

static bool is_new_branch(Search *search, uint64_t address) {
  for (uint32_t i = 0; i < search->branch_count; i++) {
    if (search->branches[i] == address) return false;
  }
  if (search->branch_count == MOST_BRANCHES) return false;
  search->branches[search->branch_count++] = address;
  return true;
}

static Verdict advance(Search *search, const Instruction *instruction) {
  Path *path = &search->path;
  Flow flow = instruction->flow;
  uint64_t target = path->address + (uint64_t)instruction->target;
  if (flow == FLOW_UNKNOWN || ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && !is_new_branch(search, path->address)))
    return DEAD_END;
  apply(path, instruction);
  if (flow == FLOW_BRANCH && search->waiting_count < MOST_WAITING_PATHS) {
    search->waiting[search->waiting_count] = *path;
    search->waiting[search->waiting_count++].address = target;
  }
  path->address = flow == FLOW_JUMP ? target : path->address + instruction->size;
  Verdict verdict = search->judge(path, instruction, search->goal);
  return verdict == GO_ON && flow == FLOW_RETURN ? DEAD_END : verdict;
}

/* Follows the code's paths until the judge accepts one. Any path will do, since all paths through an instruction have
 * the same frame there. */
static int search_paths(Search *search, CodeAddress code, Path start, Judge *judge, const void *goal) {
  InstructionDecoder *decode = decoder_of(code);
  search->judge = judge;
  search->goal = goal;
  search->path = start;
  search->is_found = false;
  search->waiting_count = search->branch_count = 0;
  for (int step = 0; decode && step < MOST_STEPS && !search->is_found; step++) {
    Bytes bytes;
    TRY(code_read((CodeAddress){code.file, search->path.address}, &bytes));
    Instruction instruction = decode(bytes);
    Verdict verdict = advance(search, &instruction);
    if (verdict == DEAD_END && !search->waiting_count) break;
    if (verdict == DEAD_END) {
      search->path = search->waiting[--search->waiting_count];
      verdict = judge(&search->path, &(Instruction){FLOW_JUMP}, goal);
    }
    search->is_found = verdict == FOUND;
  }
  return SQLITE_OK;
}

static bool saves_link(const Instruction *instruction) {
  for (const Effect *effect = instruction->effects; effect < instruction->effects + instruction->effect_count;
       effect++) {
    if (effect->kind == EFFECT_STORE && effect->target == REG_LINK) return true;
  }
  return false;
}

/* A path that passes a call that never returns runs into the next function. Such a path is rejected when it saves the
 * link register, or would return through a slot that the call has overwritten. */
static Verdict judge_return(const Path *path, const Instruction *instruction, const void *may_pass_calls) {
  Traced sp = path->registers.values[REG_SP], link = path->registers.values[REG_LINK], at_call = path->sp_at_call;
  if (instruction->flow == FLOW_CALL && !*(const bool *)may_pass_calls) return DEAD_END;
  if (at_call.kind && saves_link(instruction)) return DEAD_END;
  if (instruction->flow != FLOW_RETURN) return GO_ON;
  bool is_overwritten = at_call.kind && link.kind == TRACED_WORD && link.base == at_call.base &&
                        (link.offset < at_call.offset || sp.offset <= at_call.offset + 8);
  return sp.kind == TRACED_SUM && link.kind && !is_overwritten ? FOUND : DEAD_END;
}

static int search_return(Search *search, CodeAddress code, Path start, bool may_pass_calls) {
  return search_paths(search, code, start, judge_return, &may_pass_calls);
}

/* GCC may call a small function of the same file without making a frame. That looks like running past a call that never
 * returns, unless the callee is seen to return. */
static int search_after_small_callee(Search *search, CodeAddress from, Path start) {
  Call call;
  TRY(call_ending_at((CodeAddress){from.file, from.address - 1}, &call));
  if (call.kind != CALL_DIRECT) return SQLITE_OK;
  TRY(search_return(search, from, path_from(call.target.address), false));
  start.sp_at_call.kind = TRACED_UNKNOWN;
  return search->is_found ? search_return(search, from, start, false) : SQLITE_OK;
}

int trace_to_return(CodeAddress from, bool follows_call, TracedRegisters *registers) {
  Search search;
  Path start = path_from(from.address);
  if (follows_call) {
    start.sp_at_call = first_value(REG_SP);
    start.registers.values[REG_LINK].kind = TRACED_UNKNOWN;
  }
  TRY(search_return(&search, from, start, false));
  if (!search.is_found) TRY(search_return(&search, from, start, true));
  if (!search.is_found && follows_call) TRY(search_after_small_callee(&search, from, start));
  *registers = search.is_found ? search.path.registers : (TracedRegisters){0};
  return SQLITE_OK;
}

static bool links_frame(const Instruction *instruction) {
  const Effect *effect = instruction->effects;
  return instruction->effect_count == 1 && effect->kind == EFFECT_SET && effect->target == REG_FP &&
         effect->base == REG_SP;
}

/* A prologue saves the link register together with the frame pointer, or while it moves the stack pointer. A lone store
 * proves nothing, since the compiler may keep any value in that register. */
static Verdict judge_link(const Path *path, const Instruction *instruction, const void *goal) {
  (void)goal;
  bool is_needed = instruction->flow == FLOW_RETURN || links_frame(instruction) ||
                   (saves_link(instruction) && instruction->effect_count > 1);
  return is_needed || !is_unchanged(path, REG_LINK) ? FOUND : GO_ON;
}

int trace_link_register(CodeAddress from, LinkFate *fate) {
  Search search;
  TRY(search_paths(&search, from, path_from(from.address), judge_link, NULL));
  *fate = !search.is_found ? LINK_UNTRACED : is_unchanged(&search.path, REG_LINK) ? LINK_LIVE : LINK_DEAD;
  return SQLITE_OK;
}

static Verdict judge_arrival(const Path *path, const Instruction *instruction, const void *address) {
  return instruction->flow != FLOW_RETURN && path->address == *(const uint64_t *)address ? FOUND : GO_ON;
}

static int trace_from_start(CodeAddress start, uint64_t address, Reach *reach) {
  Search search;
  *reach = REACHED_WITHOUT_FRAME;
  if (start.address == address) return SQLITE_OK;
  TRY(search_paths(&search, start, path_from(start.address), judge_arrival, &address));
  const Path *path = &search.path;
  if (!search.is_found) {
    *reach = UNREACHED;
  } else if (!is_unchanged(path, REG_SP) || !is_unchanged(path, REG_LINK) || path->sp_at_call.kind) {
    *reach = REACHED;
  }
  return SQLITE_OK;
}

/* x86's instructions cannot be read backwards, so each length of a call is tried, the usual one first. */
int call_ending_at(CodeAddress last_byte, Call *call) {
  static const uint8_t x86_sizes[] = {5, 2, 3, 6, 4, 7, 0}, arm_sizes[] = {4, 0};
  InstructionDecoder *decode = decoder_of(last_byte);
  *call = (Call){CALL_UNREADABLE};
  for (const uint8_t *size = decode == arm_instruction_decode ? arm_sizes : x86_sizes; decode && *size; size++) {
    CodeAddress site = {last_byte.file, last_byte.address + 1 - *size};
    Bytes bytes;
    TRY(code_read(site, &bytes));
    if (bytes.left) *call = (Call){CALL_NONE, site};
    Instruction instruction = decode(bytes);
    if (instruction.flow != FLOW_CALL || instruction.size != *size) continue;
    CodeAddress target = {site.file, site.address + (uint64_t)instruction.target};
    *call = (Call){instruction.has_target ? CALL_DIRECT : CALL_INDIRECT, site, target};
    break;
  }
  return SQLITE_OK;
}

int call_before(UnwindFiles *files, uint64_t return_address, Call *call) {
  CodePlace place;
  CodeAddress last_byte;
  files->locate(files->context, return_address - 1, &place);
  *call = (Call){CALL_NONE};
  if (!mapping_may_run(place.mapping, place.binary)) return SQLITE_OK;
  TRY(unwind_files_find(files, &place, return_address - 1, &last_byte));
  return call_ending_at(last_byte, call);
}

int call_reaches(UnwindFiles *files, uint64_t return_address, uint64_t address, Reach *reach) {
  CodePlace place;
  *reach = UNREACHED;
  files->locate(files->context, address, &place);
  if (return_address <= place.region.first || return_address - 1 > place.region.last) return SQLITE_OK;
  Key key = key_join(key_of_code(&place, address), (Key){return_address - address});
  uint32_t known = map_get(&files->reaches, key);
  if (known != NO_ID) {
    *reach = known;
    return SQLITE_OK;
  }
  CodeAddress goal;
  Call call;
  TRY(unwind_files_find(files, &place, address, &goal));
  TRY(call_before(files, return_address, &call));
  if (call.kind == CALL_DIRECT) TRY(trace_from_start(call.target, goal.address, reach));
  return map_put(&files->reaches, key, *reach);
}
