/* An array in chunks, for whatever grows with the number of samples. SQLite gives no block of more than 2 GiB, and
 * growing a plain array copies it. */
#pragma once

#include "vtab/base/array.h"

/* Tests set it lower, so that small files fill many chunks. */
#ifndef CHUNK_BITS
#define CHUNK_BITS 20
#endif

enum { CHUNK_ITEMS = 1 << CHUNK_BITS };

/* Zero-initialise to start empty. Growing may move the items until the first chunk is full, and never after that. */
#define CHUNKED(Item)         \
  struct {                    \
    Item **chunks;            \
    uint32_t count, capacity; \
  }

typedef CHUNKED(uint32_t) IdColumn;

/* The address of an item. `index` is evaluated twice. */
#define chunked_at(array, index) (&(array)->chunks[(index) >> CHUNK_BITS][(index) & (CHUNK_ITEMS - 1)])

#define chunked_last(array) chunked_at(array, (array)->count - 1)

/* `chunks` points to the array's member of that name. A failure keeps the items. */
int chunks_grow(void *chunks, uint32_t *capacity, uint64_t needed, size_t item_size);
void chunks_fill(void *chunks, uint32_t first, uint32_t end, size_t item_size, int fill);
void chunks_free(void *chunks, uint32_t *capacity);

#define chunked_reserve(array, needed) \
  ((needed) <= (array)->capacity       \
       ? SQLITE_OK                     \
       : chunks_grow(&(array)->chunks, &(array)->capacity, needed, sizeof **(array)->chunks))

/* New items are not initialised. */
#define chunked_resize(array, size) (chunked_reserve(array, size) ? SQLITE_NOMEM : ((array)->count = (size), SQLITE_OK))

/* Grows the array to `size` items, and sets every byte of the new ones to `fill`. */
#define chunked_extend(array, size, fill)                                                      \
  (chunked_reserve(array, size)                                                                \
       ? SQLITE_NOMEM                                                                          \
       : (chunks_fill(&(array)->chunks, (array)->count, size, sizeof **(array)->chunks, fill), \
          (array)->count = (size), SQLITE_OK))

#define chunked_push(array, ...)                        \
  (chunked_reserve(array, (uint64_t)(array)->count + 1) \
       ? SQLITE_NOMEM                                   \
       : (*chunked_at(array, (array)->count) = (__VA_ARGS__), (array)->count++, SQLITE_OK))

#define chunked_free(array) (chunks_free(&(array)->chunks, &(array)->capacity), (void)((array)->count = 0))
