#include "vtab/base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "vtab/base/array.h"

Key key_of_bytes(const void *bytes, size_t size) {
  XXH128_hash_t hash = XXH3_128bits(bytes, size);
  return (Key){hash.low64, (uint32_t)hash.high64};
}

Key key_ignoring_case(const char *name) {
  Key key = {0};
  for (; *name; name++) key.wide = hash_mix(key.wide + (uint8_t)(*name >= 'A' && *name <= 'Z' ? *name + 32 : *name));
  return key;
}

uint64_t hash_of_bytes(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

static int map_grow(Map *map) {
  Map grown = {.count = map->count, .capacity = MAX(map->capacity * 2, 16)};
  grown.slots = items_new_filled(grown.capacity, sizeof *grown.slots, FILL_NO_ID);
  if (!grown.slots) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < map->capacity; i++) {
    const MapSlot *slot = &map->slots[i];
    if (slot->id != NO_ID) *map_slot(&grown, (Key){slot->wide, slot->narrow}) = *slot;
  }
  sqlite3_free(map->slots);
  *map = grown;
  return SQLITE_OK;
}

int map_put(Map *map, Key key, uint32_t id) {
  if (map->count >= map->capacity / 8 * 5) TRY(map_grow(map));
  MapSlot *slot = map_slot(map, key);
  map->count += slot->id == NO_ID;
  *slot = (MapSlot){key.wide, key.narrow, id};
  return SQLITE_OK;
}

void map_free(Map *map) {
  sqlite3_free(map->slots);
  *map = (Map){0};
}
