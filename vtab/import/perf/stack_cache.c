#include "vtab/import/perf/stack_cache.h"

enum { BATCH_BYTES = 384 << 10, BATCH_STACKS = 8192 };

static int place_stack(StackCache *cache, RawStack *stack, Steps *steps, Job *job) {
  StackFlaws flaws = raw_stack_is_at_limit(stack) ? FLAW_DEPTH_LIMIT : 0;
  if (stack->linkage) TRY(link_mender_mend(&cache->links, stack, &flaws, job));
  TRY(raw_stack_decode(cache->builder->model, stack, steps, &flaws));
  cache->has_flaws |= flaws != 0;
  TRY(array_push(&cache->flaws, flaws));
  return builder_place_stack(cache->builder, stack->context, steps);
}

static int build_batch(void *context, Job *job) {
  StackCache *cache = context;
  StackBatch *batch = &cache->building;
  for (uint32_t i = 0, offset = 0; i < batch->stacks.count; offset += batch->stacks.items[i++].chain.left) {
    if (batch->stacks.items[i].chain.left) batch->stacks.items[i].chain.at = batch->chains.items + offset;
  }
  TRY(array_reserve(&cache->callsites, cache->callsites.count + batch->stacks.count));
  for (uint32_t i = 0; i <= batch->stacks.count; i++) {
    if (i < batch->stacks.count) TRY(place_stack(cache, &batch->stacks.items[i], &cache->steps[i % 2], job));
    if (i)
      TRY(builder_find_callsite(cache->builder, &cache->steps[(i - 1) % 2],
                                &cache->callsites.items[cache->callsites.count++]));
  }
  return SQLITE_OK;
}

static int build_batch_on_worker(void *context, Job *job) {
  const StackCache *cache = context;
  job->shortage = cache->builder->job->shortage;
  return build_batch(context, job);
}

static int hand_over(StackCache *cache, bool may_use_thread) {
  TRY(worker_finish(&cache->worker));
  StackBatch spare = cache->building;
  spare.stacks.count = spare.chains.count = 0;
  cache->building = cache->filling;
  cache->filling = spare;
  return may_use_thread && worker_start(&cache->worker, build_batch_on_worker, cache)
             ? SQLITE_OK
             : build_batch(cache, cache->builder->job);
}

static int add_new_stack(StackCache *cache, const WaitingStack *waiting) {
  StackBatch *batch = &cache->filling;
  builder_set_callsite(cache->builder, waiting->sample, cache->numbers.count);
  TRY(map_put(&cache->numbers, waiting->key, cache->numbers.count));
  TRY(array_push(&batch->stacks, waiting->stack));
  TRY(buffer_append(&batch->chains, waiting->stack.chain.at, waiting->stack.chain.left));
  return batch->chains.count < BATCH_BYTES && batch->stacks.count < BATCH_STACKS
             ? SQLITE_OK
             : hand_over(cache, cache->may_use_thread);
}

static inline int look_up_first(StackCache *cache) {
  const WaitingStack *first = &cache->waiting[cache->first_waiting++ % WAITING_STACKS];
  uint32_t number = map_get(&cache->numbers, first->key);
  if (number == NO_ID) return add_new_stack(cache, first);
  builder_set_callsite(cache->builder, first->sample, number);
  return SQLITE_OK;
}

int stack_cache_add(StackCache *cache, const RawStack *stack, uint32_t sample) {
  const Context *context = stack->context;
  uint64_t place =
      hash_mix(hash_mix((uint64_t)context->user_space << 32 | context->kernel_space) + stack->ip) + cache->host;
  uint64_t linking = stack->link << 16 | (uint16_t)(stack->frame_limit * 4 + stack->linkage);
  Key key = {hash_of_bytes(stack->chain.at, stack->chain.left) ^ place ^ hash_mix(linking),
             (uint32_t)(place >> 32) ^ (context->jit_space * 16 + stack->mode * 2U + stack->has_ip)};
  map_prefetch(&cache->numbers, key);
  if (cache->end_waiting - cache->first_waiting == WAITING_STACKS) TRY(look_up_first(cache));
  cache->waiting[cache->end_waiting++ % WAITING_STACKS] = (WaitingStack){*stack, key, sample};
  return SQLITE_OK;
}

int stack_cache_flush(StackCache *cache) {
  while (cache->first_waiting != cache->end_waiting) TRY(look_up_first(cache));
  return SQLITE_OK;
}

int stack_cache_finish(StackCache *cache, uint32_t first_sample) {
  const Model *model = cache->builder->model;
  TRY(hand_over(cache, false));
  for (uint32_t i = first_sample; cache->has_flaws && i < model->samples.count; i++)
    TRY(builder_add_stack_flaws(cache->builder, i, cache->flaws.items[sample_callsite(model, i)]));
  for (uint32_t i = first_sample; i < model->samples.count; i++)
    builder_set_callsite(cache->builder, i, cache->callsites.items[sample_callsite(model, i)]);
  return SQLITE_OK;
}

void stack_cache_free(StackCache *cache) {
  worker_finish(&cache->worker);
  map_free(&cache->numbers);
  array_free(&cache->filling.stacks);
  array_free(&cache->filling.chains);
  array_free(&cache->building.stacks);
  array_free(&cache->building.chains);
  array_free(&cache->steps[0]);
  array_free(&cache->steps[1]);
  array_free(&cache->callsites);
  array_free(&cache->flaws);
  link_mender_free(&cache->links);
}
