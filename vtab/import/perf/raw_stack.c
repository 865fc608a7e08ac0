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

int raw_stack_decode(const RawStack *stack, Steps *steps) {
  TRY(array_reserve(steps, stack->chain.left / 8 + 1));
  steps->count = decode_chain(stack, steps->items);
  if (stack->has_ip) put_ip_first(stack, steps);
  return SQLITE_OK;
}
