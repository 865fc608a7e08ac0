#include "vtab/profile/chains.h"

static int join_deferred(ChainBuilder *builder, const Sample *sample) {
  Bytes chain = sample->chain;
  Bytes user = survey_user_chain(builder->survey, sample->origin.tid, load_u64(chain.at + chain.left - 8, chain.swap));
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

int chain_complete(ChainBuilder *builder, const Attr *attr, const Context *context, Sample *sample,
                   UnwindError *error) {
  Buffer *chain = &builder->chain;
  size_t kernel_size = kernel_part_size(sample->chain);
  bool has_callers = sample->chain.left > kernel_size + 16;
  bool has_calls =
      attr->sample_type & SAMPLE_BRANCH_STACK && attr->branch_sample_type & BRANCH_CALL_STACK && sample->branches.left;
  bool has_stack = attr->sample_type & SAMPLE_STACK_USER && attr->sample_type & SAMPLE_REGS_USER;
  chain->count = 0;
  *error = UNWOUND;
  if (chain_is_deferred(sample->chain)) {
    TRY(join_deferred(builder, sample));
  } else if (has_calls || (has_stack && !has_callers)) {
    TRY(buffer_append(chain, sample->chain.at, kernel_size));
    TRY(has_calls ? append_open_calls(chain, sample->branches)
                  : unwind(&builder->unwinder, attr, sample, context, chain, error));
  }
  if (chain->count > kernel_size || chain_is_deferred(sample->chain))
    sample->chain = (Bytes){chain->items, chain->count, sample->chain.swap, false};
  return SQLITE_OK;
}

void chain_builder_free(ChainBuilder *builder) {
  rule_book_free(&builder->unwinder.book);
  array_free(&builder->chain);
}
