/* Many small allocations that never move and are freed together. */
#pragma once

#include "vtab/base/base.h"

/* Zero-initialise to start empty. */
typedef struct {
  struct ArenaBlock *newest;
} Arena;

/* Allocates bytes that are not aligned. NULL when out of memory. */
void *arena_take(Arena *arena, size_t size);

/* Copies the bytes and adds a NUL. The copy is not aligned. NULL when out of memory. */
void *arena_copy(Arena *arena, const void *bytes, size_t size);

/* A copy that is aligned for any struct. NULL when out of memory. */
void *arena_keep(Arena *arena, const void *items, size_t size);

void arena_free(Arena *arena);
