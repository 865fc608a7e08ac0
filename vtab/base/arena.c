#include "vtab/base/arena.h"

#include "vtab/base/array.h"

enum { FIRST_BLOCK_SIZE = 4 << 10, LARGEST_BLOCK_SIZE = 16 << 20, ALIGNMENT = 8 };

typedef struct ArenaBlock {
  struct ArenaBlock *older;
  size_t used, size;
  char bytes[];
} ArenaBlock;

void *arena_take(Arena *arena, size_t size) {
  ArenaBlock *block = arena->newest;
  if (!block || size > block->size - block->used) {
    size_t usual = block ? MIN(block->size * 2, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
    size_t block_size = MAX(usual, (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    block = items_new(sizeof *block + block_size, 1);
    if (!block) return NULL;
    *block = (ArenaBlock){.older = arena->newest, .size = block_size};
    arena->newest = block;
  }
  block->used += size;
  return block->bytes + block->used - size;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
  char *copy = arena_take(arena, size + 1);
  if (copy && size) memcpy(copy, bytes, size);
  if (copy) copy[size] = '\0';
  return copy;
}

void *arena_keep(Arena *arena, const void *items, size_t size) {
  ArenaBlock *block = arena->newest;
  if (block) block->used += -block->used % ALIGNMENT; /* this fits, since a block's size is aligned */
  void *copy = arena_take(arena, size);
  return copy && size ? memcpy(copy, items, size) : copy;
}

void arena_free(Arena *arena) {
  while (arena->newest) {
    ArenaBlock *older = arena->newest->older;
    sqlite3_free(arena->newest);
    arena->newest = older;
  }
}
