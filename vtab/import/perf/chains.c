#include "vtab/import/perf/chains.h"

enum { REGISTERS_OF_64_BITS = 2 };

static int locate(void *context, uint64_t address, CodePlace *place) {
  const ChainBuilder *chains = context;
  Builder *builder = chains->survey->import->builder;
  TRY(builder_locate(builder, chains->context, MODE_USER, address, &place->region));
  place->mapping = &builder->model->mappings.items[place->region.mapping];
  place->binary = &builder->model->binaries.items[place->mapping->binary];
  return SQLITE_OK;
}

void chain_builder_init(ChainBuilder *builder, const Survey *survey, const SymbolSources *sources) {
  *builder = (ChainBuilder){survey, {locate, builder, {sources}}};
}

static int join_deferred(ChainBuilder *builder, const Sample *sample) {
  const Survey *survey = builder->survey;
  Bytes chain = sample->chain;
  uint32_t run = survey->import->builder->model->files.items[builder->context->file].run;
  uint64_t cookie = load_u64(chain.at + chain.left - 8, chain.swap);
  uint32_t id = map_get(&survey->user_chain_by_cookie, key_of_user_chain(run, sample->origin.tid, cookie));
  Bytes user = id == NO_ID ? (Bytes){0} : survey->user_chains.items[id].chain;
  TRY(buffer_append(&builder->chain, chain.at, chain.left - 8));
  TRY(chain_append(&builder->chain, 0, false)); /* cookies never repeat, and would make every stack a new one */
  return buffer_append(&builder->chain, user.at, user.left);
}

/* The bytes of the chain before its user part. */
static size_t kernel_part_size(Bytes chain) {
  size_t size = 0;
  while (size < chain.left && (int64_t)load_u64(chain.at + size, chain.swap) != CONTEXT_USER) size += 8;
  return size;
}

/* The entries are the open calls: the newest one's target, then where each was made. */
static int append_open_calls(Buffer *chain, Bytes entries) {
  bool swap = entries.swap;
  TRY(chain_append(chain, (uint64_t)CONTEXT_USER, swap));
  for (bool is_newest = true; entries.left; is_newest = false) {
    BranchRecord call = branch_parse(&entries);
    if (!call.from) break;
    if (is_newest) TRY(chain_append(chain, call.to, swap));
    TRY(chain_append(chain, call.from + 1, swap)); /* as if it were a return address */
  }
  return SQLITE_OK;
}

/* Appends the user frames as the kernel would have written them. A marker says that the address after it is no return
 * address. */
static int append_unwound(ChainBuilder *builder, const Recording *recording, const Sample *sample, uint32_t row) {
  if (!sample->register_abi) return SQLITE_OK; /* a kernel thread */
  StackCopy copy = {recording->facts.arch, recording->events.items[sample->origin.event].attr.sample_regs_user,
                    sample->register_abi == REGISTERS_OF_64_BITS, sample->registers, sample->stack};
  UnwindError error;
  TRY(unwind(&builder->unwinder, &copy, &error));
  for (uint32_t i = 0; i < builder->unwinder.frames.count; i++) {
    UnwoundFrame frame = builder->unwinder.frames.items[i];
    if (frame.is_exact) TRY(chain_append(&builder->chain, (uint64_t)CONTEXT_USER, recording->swap));
    TRY(chain_append(&builder->chain, frame.pc, recording->swap));
  }
  return error ? builder_set_unwind_error(builder->survey->import->builder, row, error) : SQLITE_OK;
}

int chain_complete(ChainBuilder *builder, const Recording *recording, Sample *sample, uint32_t row) {
  const Attr *attr = &recording->events.items[sample->origin.event].attr;
  Buffer *chain = &builder->chain;
  size_t kernel_size = kernel_part_size(sample->chain);
  bool has_callers = sample->chain.left > kernel_size + 16;
  bool has_calls =
      attr->sample_type & SAMPLE_BRANCH_STACK && attr->branch_sample_type & BRANCH_CALL_STACK && sample->branches.left;
  bool has_stack = attr->sample_type & SAMPLE_STACK_USER && attr->sample_type & SAMPLE_REGS_USER;
  chain->count = 0;
  builder->context = sample_context(builder->survey->import->builder->model, row);
  if (chain_is_deferred(sample->chain)) {
    TRY(join_deferred(builder, sample));
  } else if (has_calls || (has_stack && !has_callers)) {
    TRY(buffer_append(chain, sample->chain.at, kernel_size));
    TRY(has_calls ? append_open_calls(chain, sample->branches) : append_unwound(builder, recording, sample, row));
  }
  if (chain->count > kernel_size || chain_is_deferred(sample->chain))
    sample->chain = (Bytes){chain->items, chain->count, sample->chain.swap, false};
  return SQLITE_OK;
}

void chain_builder_free(ChainBuilder *builder) {
  unwinder_free(&builder->unwinder);
  array_free(&builder->chain);
}
