#include "vtab/base/arena.h"

#include "vtab/base/array.h"

enum { FIRST_BLOCK_SIZE = 4 << 10, LARGEST_BLOCK_SIZE = 16 << 20 };

typedef struct ArenaBlock {
  struct ArenaBlock *older;
  size_t used, size;
  char bytes[];
} ArenaBlock;

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
  ArenaBlock *block = arena->newest;
  if (!block || size >= block->size - block->used) {
    size_t usual = block ? MIN(block->size * 2, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
    size_t block_size = MAX(usual, size + 1);
    block = items_new(sizeof *block + block_size, 1);
    if (!block) return NULL;
    *block = (ArenaBlock){.older = arena->newest, .size = block_size};
    arena->newest = block;
  }
  char *copy = block->bytes + block->used;
  if (size) memcpy(copy, bytes, size);
  copy[size] = '\0';
  block->used += size + 1;
  return copy;
}

void arena_free(Arena *arena) {
  while (arena->newest) {
    ArenaBlock *older = arena->newest->older;
    sqlite3_free(arena->newest);
    arena->newest = older;
  }
}
