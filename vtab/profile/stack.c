#include "vtab/profile/stack.h"

int stack_text(const Profile *profile, uint32_t callsite, Buffer *text) {
  const size_t mark_size = strlen(KERNEL_MARK);
  uint64_t size = 0;
  for (StackWalk walk = {profile, callsite}; stack_walk_next(&walk);) {
    size += stack_walk_function(&walk)->step_size + (stack_walk_in_kernel(&walk) ? mark_size : 0) + 1;
  }
  TRY(array_reserve(text, size));
  text->count = size ? (uint32_t)size - 1 : 0;
  for (StackWalk walk = {profile, callsite}; stack_walk_next(&walk);) {
    const char *step = stack_walk_function(&walk)->step;
    size_t step_size = stack_walk_function(&walk)->step_size;
    text->items[--size] = ';';
    if (stack_walk_in_kernel(&walk)) memcpy(text->items + (size -= mark_size), KERNEL_MARK, mark_size);
    memcpy(text->items + (size -= step_size), step, step_size);
  }
  return SQLITE_OK;
}
