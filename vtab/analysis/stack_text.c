#include "vtab/analysis/stack_text.h"

enum { MOST_KEPT_BYTES = 64 << 20 };

/* Stands for the text of a callsite that was asked for once. */
static const char seen_once[] = "";

/* The walk goes outwards, so the text is written from the end of the room. */
static int widen(Buffer *room, size_t used, size_t more) {
  uint32_t before = room->capacity;
  TRY(array_reserve(room, 2 * (used + more)));
  memmove(room->items + room->capacity - used, room->items + before - used, used);
  return SQLITE_OK;
}

static int spell(Buffer *room, const Stacks *stacks, uint32_t callsite, StackText *text) {
  const size_t mark_size = strlen(KERNEL_MARK);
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
  *text = (StackText){(const char *)room->items + room->capacity - used + 1, (uint32_t)used - 1};
  return SQLITE_OK;
}

int stack_text(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, StackText *text) {
  if (!speller->texts) speller->texts = items_new_filled(stacks->model->callsites.count, sizeof *speller->texts, 0);
  if (!speller->texts) return SQLITE_NOMEM;
  const char **known = &speller->texts[callsite];
  if (*known && *known != seen_once) {
    *text = (StackText){*known, .is_kept = true};
    return SQLITE_OK;
  }
  TRY(spell(&speller->room, stacks, callsite, text));
  if (!*known || speller->kept_size + text->size > MOST_KEPT_BYTES) {
    *known = seen_once;
    return SQLITE_OK;
  }
  speller->kept_size += text->size;
  return (*known = arena_copy(&speller->kept, text->chars, text->size)) ? SQLITE_OK : SQLITE_NOMEM;
}

int stack_hash(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, uint64_t *hash) {
  if (!speller->hashes) speller->hashes = items_new_filled(stacks->model->callsites.count, sizeof(uint64_t), 0);
  if (!speller->hashes) return SQLITE_NOMEM;
  if (!speller->hashes[callsite]) {
    StackText text;
    TRY(spell(&speller->room, stacks, callsite, &text));
    speller->hashes[callsite] = hash_of_bytes(text.chars, text.size);
  }
  *hash = speller->hashes[callsite];
  return SQLITE_OK;
}

void stack_speller_free(StackSpeller *speller) {
  sqlite3_free(speller->hashes);
  sqlite3_free(speller->texts);
  arena_free(&speller->kept);
  array_free(&speller->room);
}
