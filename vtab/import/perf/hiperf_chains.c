#include "vtab/import/perf/hiperf_chains.h"

/* The rewriting of one chain. A part reaches from one marker to the next, and is foreign if it ran in another
 * process. */
typedef struct {
  Sample *sample;
  Buffer *chain;
  bool is_user, is_foreign; /* of the part at hand */
  bool has_foreign_part;
} Rewrite;

/* On HarmonyOS's microkernel a part may have run in a server process, whose addresses mean nothing in the sample's. */
static bool next_part_is_foreign(Sample *sample) {
  int32_t server = (int32_t)bytes_u64(&sample->servers);
  return server && server != sample->origin.pid;
}

static int add_entry(Rewrite *rewrite, uint64_t entry) {
  Sample *sample = rewrite->sample;
  bool swap = sample->chain.swap, is_first = !rewrite->chain->count;
  if (entry < (uint64_t)CONTEXT_FIRST)
    return rewrite->is_foreign ? SQLITE_OK : chain_append(rewrite->chain, entry, swap);
  bool was_user = rewrite->is_user;
  rewrite->is_user = (int64_t)entry == CONTEXT_USER;
  rewrite->is_foreign = next_part_is_foreign(sample) && rewrite->is_user;
  /* A second user marker is dropped. It would make the next address look interrupted, though it is a return address. */
  if (!was_user || !rewrite->is_user) TRY(chain_append(rewrite->chain, entry, swap));
  if (!rewrite->is_foreign) return SQLITE_OK;
  rewrite->has_foreign_part = true;
  if (is_first) sample->ip = 0;
  return chain_append(rewrite->chain, 0, swap);
}

int hiperf_restore_chain(const Recording *recording, Sample *sample, Buffer *chain, Anomalies *anomalies) {
  Rewrite rewrite = {sample, chain};
  uint64_t stack = sample->stored_stack, entry;
  chain->count = 0;
  for (Bytes entries = sample->chain; entries.left;) TRY(add_entry(&rewrite, bytes_u64(&entries)));
  while (stack_table_next(&recording->stack_table, sample->origin.pid, &stack, &entry)) TRY(add_entry(&rewrite, entry));
  anomalies->unstored_stacks += stack != 0;
  anomalies->stacks_in_servers += rewrite.has_foreign_part;
  if (chain->count) sample->chain = (Bytes){chain->items, chain->count, sample->chain.swap, false};
  return SQLITE_OK;
}
