#include "vtab/analysis/stack_text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
  MOST_KEPT_BYTES = 64 << 20,
  BYTES_WORTH_A_CALLSITE = 512, /* spelling this much costs what hash_all spends on each callsite */
};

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
  static const char mark[] = KERNEL_MARK;
  const size_t mark_size = sizeof mark - 1;
  size_t used = 0;
  for (StackWalk walk = stack_walk_from(stacks, callsite); stack_walk_next(&walk);) {
    const FunctionLabel *label = stack_walk_label(&walk);
    size_t most = label->size + mark_size + 1;
    if (most > room->capacity - used) TRY(widen(room, used, most));
    uint8_t *end = room->items + room->capacity, *at = end - used;
    if (stack_walk_in_kernel(&walk)) memcpy(at -= mark_size, mark, mark_size);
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

/* A hash that has read a stack's text so far. It is kept as bytes, since SQLite's allocator cannot align it. */
typedef struct {
  uint8_t state[sizeof(XXH3_state_t)];
  uint32_t next_child;
} HashLevel;

typedef struct {
  uint32_t first_child, next_sibling;
} Relatives;

typedef struct {
  const Stacks *stacks;
  Relatives *relatives; /* by callsite, and then for the parent of the roots */
  ARRAY(HashLevel) levels;
  ARRAY(StackWalk) steps;
} TreeHasher;

static int hash_frame(TreeHasher *hasher, uint32_t frame, XXH3_state_t *state) {
  StackWalk walk = stack_walk_at(hasher->stacks, frame);
  do {
    TRY(array_push(&hasher->steps, walk));
  } while (stack_walk_next(&walk));
  while (hasher->steps.count) {
    walk = hasher->steps.items[--hasher->steps.count];
    XXH3_64bits_update(state, stack_walk_label(&walk)->text, stack_walk_label(&walk)->size);
    if (stack_walk_in_kernel(&walk)) XXH3_64bits_update(state, KERNEL_MARK, strlen(KERNEL_MARK));
    if (hasher->steps.count) XXH3_64bits_update(state, ";", 1);
  }
  return SQLITE_OK;
}

static int enter_level(TreeHasher *hasher, uint32_t parent, const XXH3_state_t *state) {
  TRY(array_reserve(&hasher->levels, hasher->levels.count + 1));
  HashLevel *level = &hasher->levels.items[hasher->levels.count++];
  memcpy(level->state, state, sizeof *state);
  level->next_child = hasher->relatives[parent].first_child;
  return SQLITE_OK;
}

static int hash_tree(TreeHasher *hasher, uint64_t *hashes) {
  const Callsite *callsites = hasher->stacks->model->callsites.items;
  uint32_t count = hasher->stacks->model->callsites.count;
  for (uint32_t id = 0; id < count; id++) {
    Relatives *parent = &hasher->relatives[callsites[id].parent == NO_ID ? count : callsites[id].parent];
    hasher->relatives[id].next_sibling = parent->first_child;
    parent->first_child = id;
  }
  XXH3_state_t state = {0};
  XXH3_64bits_reset(&state);
  TRY(enter_level(hasher, count, &state));
  while (hasher->levels.count) {
    HashLevel *level = array_last(&hasher->levels);
    uint32_t id = level->next_child;
    memcpy(&state, level->state, sizeof state);
    if ((level->next_child = hasher->relatives[id].next_sibling) == NO_ID) hasher->levels.count--;
    TRY(hash_frame(hasher, callsites[id].frame, &state));
    hashes[id] = XXH3_64bits_digest(&state);
    if (hasher->relatives[id].first_child == NO_ID) continue;
    XXH3_64bits_update(&state, ";", 1);
    TRY(enter_level(hasher, id, &state));
  }
  return SQLITE_OK;
}

/* Spelling every stack takes time by the square of the depth, so each goes on from its parent's unfinished hash. */
static int hash_all(const Stacks *stacks, uint64_t *hashes) {
  TreeHasher hasher = {stacks, items_new_filled(stacks->model->callsites.count + 1, sizeof(Relatives), FILL_NO_ID)};
  int rc = hasher.relatives ? hash_tree(&hasher, hashes) : SQLITE_NOMEM;
  sqlite3_free(hasher.relatives);
  array_free(&hasher.levels);
  array_free(&hasher.steps);
  return rc;
}

int stack_hash(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, uint64_t *hash) {
  if (!speller->hashes) speller->hashes = items_new_filled(stacks->model->callsites.count, sizeof(uint64_t), 0);
  if (!speller->hashes) return SQLITE_NOMEM;
  if (!speller->hashes[callsite] && speller->hashed_size / BYTES_WORTH_A_CALLSITE > stacks->model->callsites.count)
    TRY(hash_all(stacks, speller->hashes));
  if (!speller->hashes[callsite]) {
    StackText text;
    TRY(spell(&speller->room, stacks, callsite, &text));
    speller->hashes[callsite] = hash_of_bytes(text.chars, text.size);
    speller->hashed_size += text.size;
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
