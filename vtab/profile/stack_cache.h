/* Gives samples their callsites. A stack that was seen before costs one lookup; new ones are built in batches, on a
 * second thread where that is allowed. */
#pragma once

#include "vtab/base/worker.h"
#include "vtab/profile/callsites.h"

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
 * with `may_use_thread` nothing else may use the builder, its memory or the profile's strings. */
typedef struct {
  Samples *samples;
  CallsiteBuilder *builder;
  bool may_use_thread;
  Map numbers;
  WaitingStack waiting[WAITING_STACKS];
  uint32_t first_waiting, end_waiting;
  StackBatch filling, building;
  Worker worker;
  IdArray callsites; /* by number */
} StackCache;

/* Borrows the chain until the next flush. */
int stack_cache_add(StackCache *cache, const RawStack *stack, uint32_t sample);
int stack_cache_flush(StackCache *cache);
int stack_cache_finish(StackCache *cache);
void stack_cache_free(StackCache *cache);
