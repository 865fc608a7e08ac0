/* Growable and fixed arrays on SQLite's allocator, so that the host's limits and accounting cover them. */
#pragma once

#include "vtab/base/base.h"

/* SQLite refuses anything larger. Tests set it lower, so that small files reach the limits. */
#ifndef MAX_ALLOCATION
#define MAX_ALLOCATION 0x7ffffe00
#endif

/* Zero-initialise to start empty. Growing moves `items`. */
#define ARRAY(Item)           \
  struct {                    \
    Item *items;              \
    uint32_t count, capacity; \
  }

typedef ARRAY(uint32_t) IdArray;
typedef ARRAY(uint8_t) Buffer;

/* `items` points to the array's item pointer. A failure leaves the array as it was. */
int array_grow(void *items, uint32_t *capacity, uint64_t needed, size_t item_size);

#define array_reserve(array, needed)         \
  ((needed) <= (array)->capacity ? SQLITE_OK \
                                 : array_grow(&(array)->items, &(array)->capacity, needed, sizeof *(array)->items))

#define array_push(array, ...)              \
  (array_reserve(array, (array)->count + 1) \
       ? SQLITE_NOMEM                       \
       : ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, SQLITE_OK))

#define array_is_full(array) ((array)->count >= MAX_ALLOCATION / sizeof *(array)->items)

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_free(array) (sqlite3_free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Sorts with a qsort comparison; qsort itself must not see the NULL of an empty array. */
#define array_sort(array, compare) items_sort((array)->items, (array)->count, sizeof *(array)->items, compare)
void items_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

int buffer_append(Buffer *buffer, const void *bytes, size_t size);

/* Appends from a sqlite3_mprintf format, without a NUL. */
__attribute__((format(printf, 2, 3))) int buffer_format(Buffer *buffer, const char *format, ...);

/* These allocate `count` items, which may be 0, and give NULL only when out of memory. items_new_filled sets every byte
 * to `fill`. */
void *items_new(uint64_t count, size_t item_size);
void *items_new_filled(uint64_t count, size_t item_size, int fill);

/* Like realloc: a failure gives NULL and leaves `items`, which may be NULL, as they were. */
void *items_resize(void *items, uint64_t count, size_t item_size);

/* The `fill` that sets every uint32_t to NO_ID. */
enum { FILL_NO_ID = 0xff };
