#include "vtab/base/sort.h"

#include "vtab/base/array.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(Keyed *items, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    Keyed item = items[i];
    uint32_t at = i;
    for (; at > 0 && items[at - 1].key > item.key; at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

static void sort_by_digit(const Keyed *from, Keyed *to, uint32_t count, int shift) {
  uint32_t next[DIGITS] = {0};
  for (uint32_t i = 0; i < count; i++) next[from[i].key >> shift & (DIGITS - 1)]++;
  for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
    uint32_t size = next[digit];
    next[digit] = start;
    start += size;
  }
  for (uint32_t i = 0; i < count; i++) to[next[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

int keyed_sort(Keyed *items, uint32_t count) {
  uint64_t varying_bits = 0;
  bool sorted = true;
  for (uint32_t i = 1; i < count; i++) {
    varying_bits |= items[i].key ^ items[0].key;
    sorted &= items[i - 1].key <= items[i].key;
  }
  if (sorted) return SQLITE_OK;
  if (count <= FEW) {
    insertion_sort(items, count);
    return SQLITE_OK;
  }
  Keyed *spare = items_new(count, sizeof *spare), *from = items, *to = spare;
  if (!spare) return SQLITE_NOMEM;
  while (varying_bits) {
    int shift = __builtin_ctzll(varying_bits);
    varying_bits &= ~((uint64_t)(DIGITS - 1) << shift);
    sort_by_digit(from, to, count, shift);
    Keyed *done = to;
    to = from;
    from = done;
  }
  if (from != items) memcpy(items, from, count * sizeof *items);
  sqlite3_free(spare);
  return SQLITE_OK;
}

uint32_t keyed_count_below(const Keyed *items, uint32_t count, uint64_t key) {
  uint32_t low = 0;
  while (low < count) {
    uint32_t middle = low + (count - low) / 2;
    if (items[middle].key < key) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

uint32_t run_holding(const uint32_t *starts, uint32_t count, uint32_t value) {
  uint32_t low = 0;
  while (count - low > 1) {
    uint32_t middle = low + (count - low) / 2;
    *(starts[middle] <= value ? &low : &count) = middle;
  }
  return low;
}
