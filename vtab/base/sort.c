#include "vtab/base/sort.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(KeyedColumn *items) {
  for (uint32_t i = 1; i < items->count; i++) {
    Keyed item = *chunked_at(items, i);
    uint32_t at = i;
    for (; at > 0 && chunked_at(items, at - 1)->key > item.key; at--)
      *chunked_at(items, at) = *chunked_at(items, at - 1);
    *chunked_at(items, at) = item;
  }
}

static void sort_by_digit(KeyedColumn from, KeyedColumn to, int shift) {
  uint32_t next[DIGITS] = {0};
  for (uint32_t i = 0; i < from.count; i++) next[chunked_at(&from, i)->key >> shift & (DIGITS - 1)]++;
  for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
    uint32_t size = next[digit];
    next[digit] = start;
    start += size;
  }
  for (uint32_t i = 0; i < from.count; i++) {
    Keyed item = *chunked_at(&from, i);
    uint32_t place = next[item.key >> shift & (DIGITS - 1)]++;
    *chunked_at(&to, place) = item;
  }
}

static int radix_sort(KeyedColumn *items, uint64_t varying_bits) {
  KeyedColumn spare = {0}, *from = items, *to = &spare;
  int rc = chunked_resize(&spare, items->count);
  while (!rc && varying_bits) {
    int shift = __builtin_ctzll(varying_bits);
    varying_bits &= ~((uint64_t)(DIGITS - 1) << shift);
    sort_by_digit(*from, *to, shift);
    KeyedColumn *done = to;
    to = from;
    from = done;
  }
  for (uint32_t i = 0; from != items && i < items->count; i++) *chunked_at(items, i) = *chunked_at(from, i);
  chunked_free(&spare);
  return rc;
}

int keyed_column_sort(KeyedColumn *items) {
  uint64_t varying_bits = 0, before = items->count ? chunked_at(items, 0)->key : 0;
  bool sorted = true;
  for (uint32_t i = 1; i < items->count; i++) {
    uint64_t key = chunked_at(items, i)->key;
    varying_bits |= key ^ before;
    sorted &= before <= key;
    before = key;
  }
  if (sorted) return SQLITE_OK;
  if (items->count > FEW) return radix_sort(items, varying_bits);
  insertion_sort(items);
  return SQLITE_OK;
}

/* Sorts the array as a column whose chunks happen to follow one another. */
int keyed_sort(Keyed *items, uint32_t count) {
  if (count <= CHUNK_ITEMS) return keyed_column_sort(&(KeyedColumn){&items, count});
  KeyedColumn view = {items_new(count / CHUNK_ITEMS + 1, sizeof(Keyed *)), count};
  if (!view.chunks) return SQLITE_NOMEM;
  for (uint32_t first = 0; first < count; first += CHUNK_ITEMS) view.chunks[first / CHUNK_ITEMS] = items + first;
  int rc = keyed_column_sort(&view);
  sqlite3_free(view.chunks);
  return rc;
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

uint32_t keyed_column_count_below(const KeyedColumn *items, uint64_t key) {
  if (!items->count) return 0;
  uint32_t low = 0;
  for (uint32_t high = (items->count - 1) / CHUNK_ITEMS + 1; high - low > 1;) {
    uint32_t middle = low + (high - low) / 2;
    *(items->chunks[middle][0].key < key ? &low : &high) = middle;
  }
  uint32_t before = low * CHUNK_ITEMS;
  return before + keyed_count_below(items->chunks[low], MIN(items->count - before, CHUNK_ITEMS), key);
}

uint32_t run_holding(const uint32_t *starts, uint32_t count, uint32_t value) {
  uint32_t low = 0;
  while (count - low > 1) {
    uint32_t middle = low + (count - low) / 2;
    *(starts[middle] <= value ? &low : &count) = middle;
  }
  return low;
}
