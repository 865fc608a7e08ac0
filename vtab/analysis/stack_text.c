#include "vtab/analysis/stack_text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
  MOST_KEPT_BYTES = 64 << 20,
  BYTES_WORTH_A_CALLSITE = 128, /* spelling this many bytes costs as much as stack_hash_all spends on one callsite */
  CACHE_LINE = 64,
  PREFETCHED_BYTES = 5 * CACHE_LINE, /* the processor fetches the rest of a longer text by itself */
};

/* Marks a callsite whose text has been asked for, but was not kept. */
static const char seen_once[] = "";

/* The walk goes from the innermost frame outwards, so the text grows from the end of the buffer towards its start. */
static int widen(Buffer *room, size_t used, size_t more) {
  uint32_t before = room->capacity;
  TRY(array_reserve(room, 2 * (used + more)));
  memmove(room->items + room->capacity - used, room->items + before - used, used);
  return SQLITE_OK;
}

static inline int prepend(Buffer *room, size_t *used, const char *text, size_t size) {
  if (size > room->capacity - *used) TRY(widen(room, *used, size));
  *used += size;
  if (size) memcpy(room->items + room->capacity - *used, text, size);
  return SQLITE_OK;
}

static int prepend_frame(Buffer *room, size_t *used, const Stacks *stacks, uint32_t frame) {
  StackWalk walk = stack_walk_at(stacks, frame);
  do {
    if (stack_walk_in_kernel(&walk)) TRY(prepend(room, used, KERNEL_MARK, strlen(KERNEL_MARK)));
    TRY(prepend(room, used, stack_walk_label(&walk)->text, stack_walk_label(&walk)->size));
    if (stack_walk_is_inlined(&walk)) TRY(prepend(room, used, ";", 1));
  } while (stack_walk_next(&walk));
  return SQLITE_OK;
}

/* Spells a stack, and stops early at the first callsite whose text is the start of a kept text. */
static int spell(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, StackText *text) {
  const Callsite *callsites = stacks->model->callsites.items;
  Buffer *room = &speller->room;
  size_t used = 0;
  speller->spelt.count = 0;
  for (; callsite != NO_ID; callsite = callsites[callsite].parent) {
    StackPrefix prefix = speller->prefixes ? speller->prefixes[callsite] : (StackPrefix){0};
    if (prefix.chars) {
      TRY(prepend(room, &used, prefix.chars, prefix.size));
      break;
    }
    TRY(array_push(&speller->spelt, (SpeltCallsite){callsite, (uint32_t)used}));
    TRY(prepend_frame(room, &used, stacks, callsites[callsite].frame));
    if (callsites[callsite].parent != NO_ID) TRY(prepend(room, &used, ";", 1));
  }
  *text = (StackText){used ? (const char *)room->items + room->capacity - used : "", (uint32_t)used};
  return SQLITE_OK;
}

/* Keeps the text that was just spelt. */
static int keep(StackSpeller *speller, const Stacks *stacks, StackText text, const char **kept) {
  if (!speller->prefixes) speller->prefixes = items_new_filled(stacks->model->callsites.count, sizeof(StackPrefix), 0);
  if (!speller->prefixes || !(*kept = arena_copy(&speller->kept, text.chars, text.size))) return SQLITE_NOMEM;
  speller->kept_size += text.size;
  for (uint32_t i = 0; i < speller->spelt.count; i++) {
    SpeltCallsite spelt = speller->spelt.items[i];
    speller->prefixes[spelt.callsite] = (StackPrefix){*kept, text.size - spelt.bytes_below};
  }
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
  TRY(spell(speller, stacks, callsite, text));
  if ((!*known && !speller->expects_repeats) || speller->kept_size + text->size > MOST_KEPT_BYTES) {
    *known = seen_once;
    return SQLITE_OK;
  }
  TRY(keep(speller, stacks, *text, known));
  *text = (StackText){*known, .is_kept = true};
  return SQLITE_OK;
}

/* Prefetches in two steps: first the pointer to the text, and TEXTS_AHEAD calls later the text itself. */
void stack_text_prefetch(StackSpeller *speller, uint32_t callsite) {
  if (!speller->texts) return;
  __builtin_prefetch(&speller->texts[callsite]);
  uint32_t *oldest = &speller->coming[speller->prefetches++ % TEXTS_AHEAD];
  const char *text = speller->texts[*oldest];
  for (size_t at = 0; text && at < PREFETCHED_BYTES; at += CACHE_LINE) __builtin_prefetch(text + at);
  *oldest = callsite;
}

/* The state of a hash that has read a stack's text up to one level. It is stored as bytes, since SQLite's allocator
 * cannot align it. */
typedef struct {
  uint8_t state[sizeof(XXH3_state_t)];
  uint32_t next_child;
} HashLevel;

typedef struct {
  uint32_t first_child, next_sibling;
} Relatives;

typedef struct {
  const Stacks *stacks;
  Relatives *relatives; /* by callsite, with one more entry as the parent of the roots */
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
  if (count) TRY(enter_level(hasher, count, &state));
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

/* Spelling every stack would take time quadratic in the depth. So each hash continues from its parent's unfinished
 * state. */
int stack_hash_all(const Stacks *stacks, uint64_t *hashes) {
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
    TRY(stack_hash_all(stacks, speller->hashes));
  if (!speller->hashes[callsite]) {
    StackText text;
    TRY(spell(speller, stacks, callsite, &text));
    speller->hashes[callsite] = hash_of_bytes(text.chars, text.size);
    speller->hashed_size += text.size;
  }
  *hash = speller->hashes[callsite];
  return SQLITE_OK;
}

void stack_speller_free(StackSpeller *speller) {
  sqlite3_free(speller->hashes);
  sqlite3_free(speller->texts);
  sqlite3_free(speller->prefixes);
  array_free(&speller->spelt);
  arena_free(&speller->kept);
  array_free(&speller->room);
}
