#include "vtab/base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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
  Map grown = {.count = map->count};
  uint64_t size = MAX((uint64_t)map->slots.count * 2, 16);
  if (chunked_extend(&grown.slots, size, FILL_NO_ID)) {
    map_free(&grown);
    return SQLITE_NOMEM;
  }
  for (uint32_t i = 0; i < map->slots.count; i++) {
    const MapSlot *slot = chunked_at(&map->slots, i);
    if (slot->id != NO_ID) *map_slot(&grown, (Key){slot->wide, slot->narrow}) = *slot;
  }
  map_free(map);
  *map = grown;
  return SQLITE_OK;
}

int map_put(Map *map, Key key, uint32_t id) {
  if (map->count >= map->slots.count / 8 * 5) TRY(map_grow(map));
  MapSlot *slot = map_slot(map, key);
  map->count += slot->id == NO_ID;
  *slot = (MapSlot){key.wide, key.narrow, id};
  return SQLITE_OK;
}

void map_free(Map *map) {
  chunked_free(&map->slots);
  map->count = 0;
}
