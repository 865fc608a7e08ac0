#include "vtab/import/perf/chains.h"

enum { SMALLEST_PAGE = 4096, NEARLY_A_FULL_RECORD = 60000, USUAL_LBR_DEPTH = 32, FIRST_LBR_DEPTH = 16 };

int user_code_locate(Builder *builder, const Context *context, uint64_t address, CodePlace *place) {
  TRY(builder_locate(builder, context, MODE_USER, address, &place->region));
  place->mapping = &builder->model->mappings.items[place->region.mapping];
  place->binary = &builder->model->binaries.items[place->mapping->binary];
  return SQLITE_OK;
}

static int locate(void *context, uint64_t address, CodePlace *place) {
  const ChainBuilder *chains = context;
  return user_code_locate(chains->survey->import->builder, chains->context, address, place);
}

void chain_builder_init(ChainBuilder *builder, const Survey *survey, const SymbolSources *sources) {
  *builder = (ChainBuilder){survey, .unwinder.book.files = {locate, builder, sources}};
}

/* The cookie is left out, since it never repeats and would make every stack a new one. */
static int join_deferred(ChainBuilder *builder, const Sample *sample, StackFlaws *flaws) {
  const Survey *survey = builder->survey;
  Bytes chain = sample->chain;
  uint32_t run = survey->import->builder->model->files.items[builder->context->file].run;
  uint64_t cookie = load_u64(chain.at + chain.left - 8, chain.swap);
  uint32_t id = map_get(&survey->user_chain_by_cookie, key_of_user_chain(run, sample->origin.tid, cookie));
  Bytes user = id == NO_ID ? (Bytes){0} : survey->user_chains.items[id].chain;
  if (id == NO_ID) *flaws |= FLAW_DEFERRED_LOST;
  TRY(buffer_append(&builder->chain, chain.at, chain.left - 16));
  TRY(chain_append(&builder->chain, (uint64_t)CONTEXT_USER, chain.swap));
  return buffer_append(&builder->chain, user.at, user.left);
}

/* The bytes of the chain before its user part. */
static size_t kernel_part_size(Bytes chain) {
  size_t size = 0;
  while (size < chain.left && (int64_t)load_u64(chain.at + size, chain.swap) != CONTEXT_USER) size += 8;
  return size;
}

/* Files from before perf 5.8 do not say. Haswell and Broadwell, the first to keep calls, keep fewer than later CPUs. */
static uint32_t lbr_depth(const HeaderFacts *facts) {
  static const char *const first_models[] = {"60,", "61,", "63,", "69,", "70,", "71,", "79,", "86,"};
  static const char family[] = "GenuineIntel,6,";
  if (facts->branch_depth) return facts->branch_depth;
  if (!facts->cpu_id || !text_starts_with(facts->cpu_id, family)) return USUAL_LBR_DEPTH;
  for (size_t i = 0; i < COUNT_OF(first_models); i++) {
    if (text_starts_with(facts->cpu_id + strlen(family), first_models[i])) return FIRST_LBR_DEPTH;
  }
  return USUAL_LBR_DEPTH;
}

/* The entries are the open calls: the newest one's target, then where each was made. */
static int append_open_calls(Buffer *chain, const Recording *recording, Bytes entries, StackFlaws *flaws) {
  bool swap = entries.swap;
  uint32_t count = 0;
  TRY(chain_append(chain, (uint64_t)CONTEXT_USER, swap));
  for (; entries.left; count++) {
    BranchRecord call = branch_parse(&entries);
    if (!call.from) break;
    if (!count) TRY(chain_append(chain, call.to, swap));
    TRY(chain_append(chain, call.from + 1, swap)); /* as if it were a return address */
  }
  if (count >= lbr_depth(&recording_described_by(recording)->facts)) *flaws |= FLAW_LBR_FULL;
  return SQLITE_OK;
}

/* Why a larger copy of the stack would not have helped. */
static StackFlaws flaws_of_cut_stack(const Sample *sample, const UnwindOutcome *outcome) {
  if (outcome->leaves_stack || outcome->lacked_byte < -SMALLEST_PAGE) return FLAW_OTHER_STACK;
  if (outcome->lacked_byte < 0) return FLAW_BELOW_STACK;
  if (sample->stack_room >= SMALLEST_PAGE && sample->stack.left < sample->stack_room) return FLAW_COPY_FAILED;
  return sample->stack_room > NEARLY_A_FULL_RECORD || outcome->lacked_byte > MAX_RECORD_SIZE ? FLAW_COPY_AT_LIMIT : 0;
}

/* Appends the user frames as the kernel would have written them. A marker says that the address after it is no return
 * address. */
static int append_unwound(ChainBuilder *builder, const Recording *recording, const Sample *sample, uint32_t row,
                          StackFlaws *flaws) {
  if (!sample->register_abi) return SQLITE_OK; /* a kernel thread */
  StackCopy copy = {recording->facts.arch, recording->events.items[sample->origin.event].attr.sample_regs_user,
                    sample->register_abi == REGISTERS_OF_64_BITS, sample->registers, sample->stack};
  UnwindOutcome outcome;
  TRY(unwind(&builder->unwinder, &copy, &outcome));
  if (outcome.may_skip_caller) *flaws |= FLAW_CALLER_IN_DOUBT;
  if (outcome.error == UNWIND_STACK_CUT) *flaws |= flaws_of_cut_stack(sample, &outcome);
  for (uint32_t i = 0; i < builder->unwinder.frames.count; i++) {
    UnwoundFrame frame = builder->unwinder.frames.items[i];
    if (frame.is_exact) TRY(chain_append(&builder->chain, (uint64_t)CONTEXT_USER, recording->swap));
    TRY(chain_append(&builder->chain, frame.pc, recording->swap));
  }
  return outcome.error ? builder_set_unwind_error(builder->survey->import->builder, row, outcome.error) : SQLITE_OK;
}

int chain_complete(ChainBuilder *builder, const Recording *recording, Sample *sample, uint32_t row) {
  const Attr *attr = &recording->events.items[sample->origin.event].attr;
  Buffer *chain = &builder->chain;
  size_t kernel_size = kernel_part_size(sample->chain);
  bool has_callers = sample->chain.left > kernel_size + 16;
  bool has_calls =
      attr->sample_type & SAMPLE_BRANCH_STACK && attr->branch_sample_type & BRANCH_CALL_STACK && sample->branches.left;
  bool has_stack = attr->sample_type & SAMPLE_STACK_USER && attr->sample_type & SAMPLE_REGS_USER;
  StackFlaws flaws = 0;
  chain->count = 0;
  builder->context = sample_context(builder->survey->import->builder->model, row);
  if (chain_is_deferred(sample->chain)) {
    TRY(join_deferred(builder, sample, &flaws));
  } else if (has_calls || (has_stack && !has_callers)) {
    TRY(buffer_append(chain, sample->chain.at, kernel_size));
    TRY(has_calls ? append_open_calls(chain, recording, sample->branches, &flaws)
                  : append_unwound(builder, recording, sample, row, &flaws));
  }
  if (chain->count > kernel_size || chain_is_deferred(sample->chain))
    sample->chain = (Bytes){chain->items, chain->count, sample->chain.swap, false};
  return builder_add_stack_flaws(builder->survey->import->builder, row, flaws);
}

void chain_builder_free(ChainBuilder *builder) {
  unwinder_free(&builder->unwinder);
  array_free(&builder->chain);
}
