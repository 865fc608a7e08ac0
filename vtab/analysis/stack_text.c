#include "vtab/analysis/stack_text.h"

/* The walk goes outwards, so the text is written from the end of the room. */
static int widen(Buffer *room, size_t used, size_t more) {
  uint32_t before = room->capacity;
  TRY(array_reserve(room, 2 * (used + more)));
  memmove(room->items + room->capacity - used, room->items + before - used, used);
  return SQLITE_OK;
}

int stack_text(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, Bytes *text) {
  const size_t mark_size = strlen(KERNEL_MARK);
  Buffer *room = &speller->room;
  size_t used = 0;
  for (StackWalk walk = stack_walk_from(stacks, callsite); stack_walk_next(&walk);) {
    const FunctionLabel *label = stack_walk_label(&walk);
    size_t most = label->size + mark_size + 1;
    if (most > room->capacity - used) TRY(widen(room, used, most));
    uint8_t *end = room->items + room->capacity, *at = end - used;
    if (stack_walk_in_kernel(&walk)) memcpy(at -= mark_size, KERNEL_MARK, mark_size);
    memcpy(at -= label->size, label->text, label->size);
    *--at = ';';
    used = (size_t)(end - at);
  }
  *text = used ? (Bytes){room->items + room->capacity - used + 1, used - 1} : (Bytes){(const uint8_t *)""};
  return SQLITE_OK;
}

int stack_hash(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, uint64_t *hash) {
  if (!speller->hashes) speller->hashes = items_new_filled(stacks->model->callsites.count, sizeof(uint64_t), 0);
  if (!speller->hashes) return SQLITE_NOMEM;
  if (!speller->hashes[callsite]) {
    Bytes text;
    TRY(stack_text(speller, stacks, callsite, &text));
    speller->hashes[callsite] = hash_of_bytes(text.at, text.left);
  }
  *hash = speller->hashes[callsite];
  return SQLITE_OK;
}

void stack_speller_free(StackSpeller *speller) {
  sqlite3_free(speller->hashes);
  array_free(&speller->room);
}
