#include "vtab/profile/callsites.h"

static CpuMode mode_of_marker(int64_t marker) {
  switch (marker) {
    case CONTEXT_KERNEL:
      return MODE_KERNEL;
    case CONTEXT_USER:
    case CONTEXT_USER_DEFERRED:
      return MODE_USER;
    case CONTEXT_HYPERVISOR:
      return MODE_HYPERVISOR;
    case CONTEXT_GUEST:
    case CONTEXT_GUEST_KERNEL:
      return MODE_GUEST_KERNEL;
    case CONTEXT_GUEST_USER:
      return MODE_GUEST_USER;
    default:
      return MODE_UNKNOWN;
  }
}

/* Fills `steps`, which has room. Each mode's first entry is where it was interrupted; the others are return
 * addresses, and the byte before one is in the call, which may be the last instruction of its function. */
static uint32_t decode_chain(const RawStack *stack, Step *steps) {
  CpuMode mode = stack->mode;
  bool is_return = false;
  uint32_t count = 0;
  for (Bytes chain = stack->chain; chain.left;) {
    uint64_t entry = bytes_u64(&chain);
    if (entry < (uint64_t)CONTEXT_FIRST) {
      steps[count].address = entry - (is_return && entry);
      steps[count++].mode = mode;
      is_return = true;
      continue;
    }
    mode = mode_of_marker((int64_t)entry);
    is_return = false;
    if ((int64_t)entry == CONTEXT_USER_DEFERRED) bytes_skip(&chain, 8); /* the cookie */
    if (mode == MODE_UNKNOWN) return 0; /* as in perf, such a chain is not trusted at all */
  }
  return count;
}

/* The leaf is always the sample's ip. A precise event's chain starts a few instructions later, where the interrupt
 * arrived, and a chain may leave out the mode that the sample hit. */
static void put_ip_first(const RawStack *stack, Steps *steps) {
  Step *first = steps->items;
  if (steps->count && first->address == stack->ip) return;
  if (!steps->count || first->mode != stack->mode) memmove(first + 1, first, steps->count++ * sizeof *first);
  *first = (Step){stack->ip, stack->mode};
}

static Key key_of_frame(const Profile *profile, uint32_t mapping_id, uint64_t address) {
  const Mapping *mapping = &profile->mappings.items[mapping_id];
  return (Key){address - mapping->start + mapping->offset, mapping_id};
}

int frame_intern(CallsiteBuilder *builder, uint32_t mapping_id, uint64_t address, uint32_t *frame) {
  Profile *profile = builder->memory->profile;
  Key key = key_of_frame(profile, mapping_id, address);
  return map_intern(&builder->frames, key, &profile->frames, frame, (Frame){key.wide, mapping_id, NO_ID});
}

/* Most stacks differ from a known one only in this many steps. */
enum { LIKELY_NEW = 6 };

static int prepare_steps(CallsiteBuilder *builder, const RawStack *stack, Steps *steps) {
  TRY(array_reserve(steps, stack->chain.left / 8 + 1));
  steps->count = decode_chain(stack, steps->items);
  if (stack->has_ip) put_ip_first(stack, steps);
  Region region = {.first = 1, .last = 0};
  CpuMode region_mode = MODE_UNKNOWN;
  Key path = {0};
  for (uint32_t i = steps->count; i-- > 0;) {
    Step *step = &steps->items[i];
    if (step->address < region.first || step->address > region.last || step->mode != region_mode) {
      TRY(memory_find(builder->memory, stack->context, step->mode, step->address, &region));
      region_mode = step->mode;
    }
    step->mapping = region.mapping;
    step->path = path = (Key){hash_mix(path.wide + 1) ^ step->address, path.narrow * 0x9e3779b1U + region.mapping + 1};
    if (i >= LIKELY_NEW) continue;
    map_prefetch(&builder->by_path, path);
    map_prefetch(&builder->frames, key_of_frame(builder->memory->profile, step->mapping, step->address));
  }
  return SQLITE_OK;
}

/* A new stack's callsites are made one after another, so one that directly follows its parent is found there and needs
 * no entry in the map. */
static int descend(CallsiteBuilder *builder, uint32_t *callsite, const Step *step, uint32_t depth) {
  Profile *profile = builder->memory->profile;
  Callsite child = {*callsite, .depth = depth};
  TRY(frame_intern(builder, step->mapping, step->address, &child.frame));
  uint32_t next = *callsite = child.parent + 1; /* NO_ID + 1 is the first callsite */
  if (next < profile->callsites.count) {
    const Callsite *follower = &profile->callsites.items[next];
    if (follower->parent == child.parent && follower->frame == child.frame) return SQLITE_OK;
    TRY(map_put(&builder->by_path, step->path, *callsite = profile->callsites.count));
  }
  return array_push(&profile->callsites, child);
}

static int find_callsite(CallsiteBuilder *builder, const Steps *steps, uint32_t *callsite) {
  uint32_t below = 0;
  *callsite = NO_ID;
  while (below < steps->count && (*callsite = map_get(&builder->by_path, steps->items[below].path)) == NO_ID) below++;
  while (below-- > 0) TRY(descend(builder, callsite, &steps->items[below], steps->count - 1 - below));
  return SQLITE_OK;
}

int callsites_build(CallsiteBuilder *builder, const RawStack *stacks, uint32_t count, IdArray *callsites) {
  TRY(array_reserve(callsites, callsites->count + count));
  for (uint32_t i = 0; i <= count; i++) {
    if (i < count) TRY(prepare_steps(builder, &stacks[i], &builder->steps[i % 2]));
    if (i) TRY(find_callsite(builder, &builder->steps[(i - 1) % 2], &callsites->items[callsites->count++]));
  }
  return SQLITE_OK;
}

void callsite_builder_free(CallsiteBuilder *builder) {
  map_free(&builder->frames);
  map_free(&builder->by_path);
  array_free(&builder->steps[0]);
  array_free(&builder->steps[1]);
}
