#include "vtab/import/perf/chains.h"

enum { USUAL_LBR_DEPTH = 32, FIRST_LBR_DEPTH = 16 };

size_t chain_kernel_size(Bytes chain) {
  size_t size = 0;
  while (size < chain.left && (int64_t)load_u64(chain.at + size, chain.swap) != CONTEXT_USER) size += 8;
  return size;
}

UserFrames user_frames_of(const Attr *attr, const Sample *sample) {
  if (chain_is_deferred(sample->chain)) return USER_FRAMES_DEFERRED;
  if (event_keeps_calls(attr) && sample->branches.left) return USER_FRAMES_IN_BRANCHES;
  /* A kernel thread has no user registers. */
  bool has_copy = attr->sample_type & SAMPLE_STACK_USER && attr->sample_type & SAMPLE_REGS_USER && sample->register_abi;
  return has_copy && sample->chain.left <= chain_kernel_size(sample->chain) + 16 ? USER_FRAMES_IN_COPY
                                                                                 : USER_FRAMES_IN_CHAIN;
}

int chain_join_deferred(const Survey *survey, uint32_t run, int32_t tid, Bytes *chain, Buffer *joined,
                        StackFlaws *flaws) {
  bool swap = chain->swap;
  uint64_t cookie = load_u64(chain->at + chain->left - 8, swap);
  uint32_t id = map_get(&survey->user_chain_by_cookie, key_of_user_chain(run, tid, cookie));
  Bytes user = id == NO_ID ? (Bytes){0} : survey->user_chains.items[id].chain;
  if (id == NO_ID) *flaws |= FLAW_DEFERRED_LOST;
  while (chain_is_deferred(user)) user.left -= 16; /* nothing is deferred twice */
  joined->count = 0;
  TRY(buffer_append(joined, chain->at, chain->left - 16));
  TRY(chain_append(joined, (uint64_t)CONTEXT_USER, swap));
  while (user.left) TRY(chain_append(joined, bytes_u64(&user), swap));
  *chain = (Bytes){joined->items, joined->count, swap};
  return SQLITE_OK;
}

/* How many calls the CPU keeps. Files from before perf 5.8 do not say, so there the CPU's model decides: Haswell and
 * Broadwell keep fewer than later CPUs. */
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

/* The entries are the calls that have not returned. The chain is the newest call's target, and then each call's
 * address. */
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

int chain_add_open_calls(const Recording *recording, Sample *sample, Buffer *chain, StackFlaws *flaws) {
  chain->count = 0;
  TRY(buffer_append(chain, sample->chain.at, chain_kernel_size(sample->chain)));
  TRY(append_open_calls(chain, recording, sample->branches, flaws));
  sample->chain = (Bytes){chain->items, chain->count, sample->chain.swap};
  return SQLITE_OK;
}
