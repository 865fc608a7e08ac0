/* A hash table from a 96-bit key to a 32-bit id. A longer key is replaced by its hash, which at this width will not
 * collide in any real input. */
#pragma once

#include "vtab/base/chunked.h"

typedef struct {
  uint64_t wide;
  uint32_t narrow;
} Key;

typedef struct {
  uint64_t wide;
  uint32_t narrow;
  uint32_t id; /* NO_ID in a free slot */
} MapSlot;

/* Zero-initialise to start empty. */
typedef struct {
  CHUNKED(MapSlot) slots; /* their number is a power of two */
  uint32_t count;
} Map;

Key key_of_bytes(const void *bytes, size_t size);

/* For names in SQL, which ignores the case of ASCII letters. */
Key key_ignoring_case(const char *name);

/* XXH3-64, for hashes that users see. */
uint64_t hash_of_bytes(const void *bytes, size_t size);

static inline Key key_of_pointer(const void *pointer) { return (Key){(uintptr_t)pointer, 0}; }

static inline uint64_t hash_mix(uint64_t value) {
  value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
  return (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
}

static inline Key key_of_text(const char *text) { return text ? key_of_bytes(text, strlen(text)) : (Key){0}; }

/* The key of a sequence, from those of its start and of its next item. */
static inline Key key_join(Key start, Key next) {
  uint64_t mixed = hash_mix(start.wide + start.narrow + 1);
  return (Key){mixed ^ next.wide, (uint32_t)(hash_mix(start.wide ^ mixed) >> 32) + start.narrow + next.narrow};
}

static inline uint32_t map_home(const Map *map, Key key) {
  return (uint32_t)(hash_mix(key.wide + key.narrow * 0xd6e8feb86659fd93) >> 32) & (map->slots.count - 1);
}

/* The slot that holds the key, or the free one where it belongs. The map must have slots. */
static inline MapSlot *map_slot(const Map *map, Key key) {
  for (uint32_t at = map_home(map, key);; at = (at + 1) & (map->slots.count - 1)) {
    MapSlot *slot = chunked_at(&map->slots, at);
    if ((slot->wide == key.wide && slot->narrow == key.narrow) || slot->id == NO_ID) return slot;
  }
}

/* Without always_inline, GCC finds that a function that only prefetches has no effect, and drops the call. */
__attribute__((always_inline)) static inline void map_prefetch(const Map *map, Key key) {
  uint32_t home = map_home(map, key);
  if (map->count) __builtin_prefetch(chunked_at(&map->slots, home));
}

/* NO_ID if the key is absent. */
static inline uint32_t map_get(const Map *map, Key key) { return map->count ? map_slot(map, key)->id : NO_ID; }

/* Adds the key or replaces its id, which must not be NO_ID. */
int map_put(Map *map, Key key, uint32_t id);
void map_free(Map *map);

/* Sets *id to the item of `array` that `key` names, first appending the last argument if there is none. */
#define map_intern(map, key, array, id, ...)           \
  ((*(id) = map_get(map, key)) != NO_ID ? SQLITE_OK    \
   : array_push(array, __VA_ARGS__)     ? SQLITE_NOMEM \
                                        : map_put(map, key, *(id) = (array)->count - 1))
