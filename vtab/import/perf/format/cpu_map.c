#include "vtab/import/perf/format/cpu_map.h"

enum { FORM_LIST, FORM_MASK, FORM_RANGE };

static uint32_t find_in_list(Bytes map, uint32_t place) {
  Bytes cpus = bytes_take(&map, bytes_u16(&map), 2);
  return place < cpus.left / 2 ? load_u16(cpus.at + 2 * (size_t)place, cpus.swap) : NO_ID;
}

static uint32_t find_in_mask(Bytes map, uint32_t place) {
  uint32_t count = bytes_u16(&map), word_size = bytes_u16(&map);
  if (word_size != 4 && word_size != 8) return NO_ID;
  bytes_skip(&map, word_size - 4);
  Bytes words = bytes_take(&map, count, word_size);
  for (uint32_t first = 0; words.left && first < ANY_CPU; first += 8 * word_size) {
    for (uint64_t word = word_size == 8 ? bytes_u64(&words) : bytes_u32(&words); word; word &= word - 1) {
      if (!place--) return first + (uint32_t)__builtin_ctzll(word);
    }
  }
  return NO_ID;
}

static uint32_t find_in_range(Bytes map, uint32_t place) {
  bool has_any = bytes_u8(&map);
  bytes_skip(&map, 1);
  uint32_t first = bytes_u16(&map), last = bytes_u16(&map);
  if (map.failed) return NO_ID;
  if (has_any && !place--) return ANY_CPU;
  return (uint64_t)first + place <= last ? first + place : NO_ID;
}

uint32_t cpu_map_at(Bytes map, uint32_t place) {
  switch (bytes_u16(&map)) {
    case FORM_LIST:
      return find_in_list(map, place);
    case FORM_MASK:
      return find_in_mask(map, place);
    case FORM_RANGE:
      return find_in_range(map, place);
    default:
      return NO_ID;
  }
}
