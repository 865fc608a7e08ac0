/* Gives samples their callsites. A stack that was seen before costs one lookup; new ones are built in batches, on a
 * second thread where that is allowed. */
#pragma once

#include "vtab/base/worker.h"
#include "vtab/import/perf/link_register.h"

/* Stacks wait this long for their place in the map to arrive from memory. */
enum { WAITING_STACKS = 32 };

typedef struct {
  RawStack stack;
  Key key;
  uint32_t sample;
} WaitingStack;

typedef struct {
  ARRAY(RawStack) stacks;
  Buffer chains; /* one after another */
} StackBatch;

/* Start with only the first three set. Until stack_cache_finish, the samples' `callsite` holds numbers of stacks, and
 * with `may_use_thread` nothing else may use the builder's mappings or stacks, or the model's strings. */
typedef struct {
  Builder *builder;
  bool may_use_thread;
  LinkMender links;
  uint64_t host; /* a hash of the next samples' host and byte order, which give a chain its meaning */
  Map numbers;
  WaitingStack waiting[WAITING_STACKS];
  uint32_t first_waiting, end_waiting;
  StackBatch filling, building;
  Worker worker;
  Steps steps[2];          /* of one stack, and of the next, whose places in the maps are on their way from memory */
  IdArray callsites;       /* by number */
  ARRAY(StackFlaws) flaws; /* the same */
  bool has_flaws;
} StackCache;

/* Borrows the chain until the next flush. */
int stack_cache_add(StackCache *cache, const RawStack *stack, uint32_t sample);
int stack_cache_flush(StackCache *cache);

/* Completes the samples from `first_sample` on. More may be added afterwards. */
int stack_cache_finish(StackCache *cache, uint32_t first_sample);

void stack_cache_free(StackCache *cache);
