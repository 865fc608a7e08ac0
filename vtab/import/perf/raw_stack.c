#include "vtab/import/perf/raw_stack.h"

#include "vtab/import/perf/format/format.h"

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

/* Fills `steps`, which must have room, and gives their number. The first entry of each mode is where the code was
 * interrupted. The others are return addresses, and are moved back by one byte into the call, since a call may be the
 * last instruction of its function. */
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

bool raw_stack_is_at_limit(const RawStack *stack) {
  uint32_t count = 0;
  if (!stack->frame_limit || stack->chain.left / 8 < stack->frame_limit) return false;
  for (Bytes chain = stack->chain; chain.left;) count += bytes_u64(&chain) < (uint64_t)CONTEXT_FIRST;
  return count == stack->frame_limit;
}

bool raw_stack_needs_context(const RawStack *stack) {
  if (stack->linkage) return true;
  for (Bytes chain = stack->chain; stack->has_ip && chain.left;) {
    uint64_t entry = bytes_u64(&chain);
    if (entry < (uint64_t)CONTEXT_FIRST) return entry >> 63 != stack->ip >> 63; /* see mode_of_ip */
  }
  return false;
}

/* Some CPUs give a precise sample the mode in which the interrupt arrived, not the mode of its ip. That shows when the
 * ip is in the other half of the address space from the chain's start, and is mapped there. */
static CpuMode mode_of_ip(const Model *model, const RawStack *stack, const Step *first) {
  bool is_high = stack->ip >> 63;
  if (!stack->context || first->mode != stack->mode || is_high == first->address >> 63) return stack->mode;
  CpuMode other = is_high ? MODE_KERNEL : MODE_USER;
  bool is_swapped = stack->mode == (is_high ? MODE_USER : MODE_KERNEL);
  return is_swapped && model_find(model, stack->context, other, stack->ip).mapping != NO_ID ? other : stack->mode;
}

/* Whether `inner` is entered from `outer` and never calls it, as the kernel is entered from user code. */
static bool lies_within(CpuMode inner, CpuMode outer) {
  static const uint8_t depths[MODE_COUNT] = {
      [MODE_USER] = 1, [MODE_KERNEL] = 2, [MODE_HYPERVISOR] = 3, [MODE_GUEST_USER] = 4, [MODE_GUEST_KERNEL] = 5};
  return outer != MODE_UNKNOWN && depths[inner] > depths[outer];
}

/* The leaf is always the sample's ip. A precise event's chain starts a few instructions later, where the interrupt
 * arrived, which may be after the kernel was entered. A chain may also leave out the mode that the sample hit. */
static void put_ip_first(const Model *model, const RawStack *stack, Steps *steps, StackFlaws *flaws) {
  Step *first = steps->items, *end = first + steps->count, *kept = first;
  if (steps->count && first->address == stack->ip) return;
  CpuMode mode = steps->count ? mode_of_ip(model, stack, first) : stack->mode;
  while (kept < end && lies_within(kept->mode, mode)) kept++;
  if (kept == end && mode == MODE_USER && stack->frame_limit) *flaws |= FLAW_NO_USER_CHAIN;
  if (kept < end && kept->mode == mode) kept++;
  if (kept != first + 1) memmove(first + 1, kept, (size_t)(end - kept) * sizeof *first);
  steps->count = (uint32_t)(end - kept) + 1;
  *first = (Step){stack->ip, mode};
}

int raw_stack_decode(const Model *model, const RawStack *stack, Steps *steps, StackFlaws *flaws) {
  TRY(array_reserve(steps, stack->chain.left / 8 + 1));
  steps->count = decode_chain(stack, steps->items);
  if (stack->has_ip) put_ip_first(model, stack, steps, flaws);
  return SQLITE_OK;
}
