#include "vtab/import/perf/stack_store.h"

#include "vtab/import/perf/chains.h"

/* How many samples ahead to prefetch a stack. */
enum { AHEAD = 16 };

Key key_of_raw_stack(const RawStack *stack, int32_t tid) {
  uint32_t form = (uint32_t)stack->frame_limit << 8 | stack->mode << 4 | stack->linkage << 2 | stack->has_ip << 1 |
                  stack->chain.swap;
  uint64_t start = hash_mix(stack->ip) + stack->link;
  if (chain_is_deferred(stack->chain)) start += (uint64_t)tid << 32;
  uint64_t chain = stack->chain.left ? hash_of_bytes(stack->chain.at, stack->chain.left) : 0;
  return (Key){chain ^ start, form ^ (uint32_t)(start >> 32)};
}

static int add_spare(StackStore *store, uint32_t *node) {
  TRY(address_tree_plan(&store->tree, &store->spare));
  return address_tree_add(&store->tree, &store->spare, node);
}

static int keep_raw(StackStore *store, const RawStack *stack, int32_t tid) {
  StoredRawStack raw = {*stack, .tid = tid};
  store->spare.steps.count = 0;
  for (Bytes chain = stack->chain; chain.left;) TRY(array_push(&store->spare.steps, (Step){bytes_u64(&chain)}));
  TRY(add_spare(store, &raw.node));
  return chunked_push(&store->raw_stacks, raw);
}

/* The chain is valid until the next call. */
static int restore_raw(StackStore *store, const StoredRawStack *raw, RawStack *stack) {
  *stack = raw->form;
  TRY(address_tree_steps(&store->tree, raw->node, &store->spare.steps));
  store->chain.count = 0;
  for (uint32_t i = 0; i < store->spare.steps.count; i++)
    TRY(chain_append(&store->chain, store->spare.steps.items[i].address, false));
  stack->chain = (Bytes){store->chain.items, store->chain.count};
  return SQLITE_OK;
}

static StackFlaws flaws_of_length(const RawStack *stack) { return raw_stack_is_at_limit(stack) ? FLAW_DEPTH_LIMIT : 0; }

static PlannedStack *place_of(StackStore *store, uint32_t number) { return &store->waiting[number % WAITING_STACKS]; }

/* Adds waiting stacks to the tree until at most `left` remain. */
static int drain(StackStore *store, uint32_t left) {
  for (; store->stacks.count - store->first_waiting > left; store->first_waiting++) {
    uint32_t number = store->first_waiting, coming = number + WAITING_STACKS / 2;
    if (coming < store->stacks.count) address_tree_prefetch(&store->tree, place_of(store, coming));
    StoredStack *stored = chunked_at(&store->stacks, number);
    if (!stored->is_raw) TRY(address_tree_add(&store->tree, place_of(store, number), &stored->node));
  }
  return SQLITE_OK;
}

int stack_store_add(StackStore *store, const RawStack *stack, int32_t tid, Key key, uint32_t *number) {
  if ((*number = stack_store_find(store, key)) != NO_ID) return SQLITE_OK;
  TRY(drain(store, WAITING_STACKS - 1));
  StoredStack stored = {store->raw_stacks.count, NO_ID, NO_ID, flaws_of_length(stack),
                        chain_is_deferred(stack->chain) || raw_stack_needs_context(stack)};
  PlannedStack *planned = place_of(store, store->stacks.count);
  planned->steps.count = 0;
  TRY(stored.is_raw ? keep_raw(store, stack, tid)
                    : raw_stack_decode(store->builder->model, stack, &planned->steps, &stored.flaws));
  TRY(address_tree_plan(&store->tree, planned));
  TRY(chunked_push(&store->stacks, stored));
  return map_put(&store->by_key, key, *number = store->stacks.count - 1);
}

int stack_store_trim(StackStore *store) {
  TRY(drain(store, 0));
  if (store->raw_stacks.count) return SQLITE_OK;
  map_free(&store->by_key);
  address_tree_trim(&store->tree);
  return SQLITE_OK;
}

static int find_layout(StackStore *store, uint32_t context_id) {
  const Model *model = store->builder->model;
  const Context *context = chunked_at(&model->contexts, context_id);
  const Run *run = &model->runs.items[model->files.items[context->file].run];
  uint64_t identity[] = {context->user_space, context->jit_space, context->kernel_space, run->kernel_image,
                         (uintptr_t)run->host};
  Key key = key_of_bytes(identity, sizeof identity);
  uint32_t *layout = chunked_at(&store->layout_of_context, context_id);
  if ((*layout = map_get(&store->layouts, key)) != NO_ID) return SQLITE_OK;
  return map_put(&store->layouts, key, *layout = store->layouts.count);
}

/* One sample whose stack is being settled. */
typedef struct {
  const Survey *survey;
  const Context *context;
  uint32_t layout;
} Setting;

static int find_meaning(StackStore *store, uint32_t number, Setting setting, Meaning *meaning);

/* A deferred chain has a cookie that never repeats. So it is first joined with its user frames, and the result is
 * looked up. */
static int join_and_find(StackStore *store, RawStack *stack, int32_t tid, Setting setting, Meaning *meaning) {
  uint32_t run = store->builder->model->files.items[setting.context->file].run, number;
  StackFlaws flaws = 0;
  TRY(chain_join_deferred(setting.survey, run, tid, &stack->chain, &store->joined, &flaws));
  TRY(stack_store_add(store, stack, tid, key_of_raw_stack(stack, tid), &number));
  TRY(drain(store, 0));
  TRY(find_meaning(store, number, setting, meaning));
  meaning->flaws |= flaws;
  return SQLITE_OK;
}

/* Clears *is_lasting if the same stack may mean something else in the same layout. */
static int work_out_meaning(StackStore *store, StoredStack stored, Setting setting, Meaning *meaning,
                            bool *is_lasting) {
  meaning->flaws = stored.flaws;
  if (stored.is_raw) {
    RawStack stack;
    const StoredRawStack *raw = chunked_at(&store->raw_stacks, stored.node);
    TRY(restore_raw(store, raw, &stack));
    *is_lasting = !chain_is_deferred(stack.chain);
    if (!*is_lasting) return join_and_find(store, &stack, raw->tid, setting, meaning);
    stack.context = setting.context;
    meaning->flaws = flaws_of_length(&stack);
    if (stack.linkage) TRY(link_mender_mend(&store->links, &stack, &meaning->flaws));
    TRY(raw_stack_decode(store->builder->model, &stack, &store->spare.steps, &meaning->flaws));
    TRY(add_spare(store, &stored.node));
  }
  return address_tree_place(&store->tree, store->builder, stored.node, setting.context, setting.layout,
                            &meaning->callsite);
}

static int find_meaning(StackStore *store, uint32_t number, Setting setting, Meaning *meaning) {
  StoredStack stored = *chunked_at(&store->stacks, number);
  Key key = {number, setting.layout};
  uint32_t known = stored.layout == NO_ID || stored.layout == setting.layout ? NO_ID : map_get(&store->by_layout, key);
  if (known != NO_ID || stored.layout == setting.layout) {
    *meaning = known == NO_ID ? (Meaning){stored.callsite, stored.flaws} : *chunked_at(&store->meanings, known);
    return SQLITE_OK;
  }
  bool is_lasting = true;
  TRY(work_out_meaning(store, stored, setting, meaning, &is_lasting));
  if (!is_lasting) return SQLITE_OK;
  if (stored.layout == NO_ID) {
    *chunked_at(&store->stacks, number) =
        (StoredStack){stored.node, setting.layout, meaning->callsite, meaning->flaws, stored.is_raw};
    return SQLITE_OK;
  }
  TRY(chunked_push(&store->meanings, *meaning));
  return map_put(&store->by_layout, key, store->meanings.count - 1);
}

static inline int settle_sample(StackStore *store, const Survey *survey, uint32_t row) {
  const Model *model = store->builder->model;
  uint32_t context = *chunked_at(&model->samples.context, row), number = sample_callsite(model, row);
  const uint32_t *layout = chunked_at(&store->layout_of_context, context);
  if (*layout == NO_ID) TRY(find_layout(store, context));
  const StoredStack *stored = chunked_at(&store->stacks, number);
  Meaning meaning = {stored->callsite, stored->flaws};
  if (stored->layout != *layout)
    TRY(find_meaning(store, number, (Setting){survey, sample_context(model, row), *layout}, &meaning));
  builder_set_callsite(store->builder, row, meaning.callsite);
  return meaning.flaws ? builder_add_stack_flaws(store->builder, row, meaning.flaws) : SQLITE_OK;
}

int stack_store_settle(StackStore *store, const Survey *survey, uint32_t first_row, uint32_t end_row) {
  const Model *model = store->builder->model;
  Job *job = store->builder->job;
  TRY(drain(store, 0));
  TRY(chunked_extend(&store->layout_of_context, model->contexts.count, FILL_NO_ID));
  for (uint32_t row = first_row; row < end_row; row++) {
    TRY(job_poll_at(job, row));
    if (row + AHEAD < end_row) {
      uint32_t coming = sample_callsite(model, row + AHEAD);
      __builtin_prefetch(chunked_at(&store->stacks, coming));
    }
    TRY(settle_sample(store, survey, row));
  }
  return SQLITE_OK;
}

static void planned_stack_free(PlannedStack *stack) {
  array_free(&stack->steps);
  array_free(&stack->paths);
}

void stack_store_free(StackStore *store) {
  link_mender_free(&store->links);
  address_tree_free(&store->tree);
  chunked_free(&store->stacks);
  chunked_free(&store->raw_stacks);
  map_free(&store->by_key);
  map_free(&store->layouts);
  chunked_free(&store->layout_of_context);
  map_free(&store->by_layout);
  chunked_free(&store->meanings);
  for (int i = 0; i < WAITING_STACKS; i++) planned_stack_free(&store->waiting[i]);
  planned_stack_free(&store->spare);
  array_free(&store->chain);
  array_free(&store->joined);
}
