#include "vtab/base/chunked.h"

/* The arrays' members have many pointer types, so they are copied rather than read through a cast. */
static char **table_of(const void *chunks) {
  char **table;
  memcpy(&table, chunks, sizeof table);
  return table;
}

static uint32_t chunk_count(uint64_t items) { return (uint32_t)((items + CHUNK_ITEMS - 1) >> CHUNK_BITS); }

/* The first chunk grows by half each time, so that a small array stays small. A large array gets the whole chunk at
 * once, which lets the kernel use huge pages. */
static int grow_first(char **table, uint32_t *capacity, uint64_t needed, size_t item_size) {
  uint32_t roomy = *capacity > CHUNK_ITEMS / 16 ? CHUNK_ITEMS : *capacity + *capacity / 2 + 8;
  uint32_t grown = (uint32_t)MIN(MAX(needed, roomy), CHUNK_ITEMS);
  char *chunk = items_resize(*capacity ? table[0] : NULL, grown, item_size);
  if (!chunk) return SQLITE_NOMEM;
  table[0] = chunk;
  *capacity = grown;
  return SQLITE_OK;
}

int chunks_grow(void *chunks, uint32_t *capacity, uint64_t needed, size_t item_size) {
  if (needed > UINT32_MAX) return SQLITE_NOMEM;
  char **table = table_of(chunks);
  if (chunk_count(needed) > chunk_count(*capacity)) {
    if (!(table = items_resize(table, chunk_count(needed), sizeof *table))) return SQLITE_NOMEM;
    memcpy(chunks, &table, sizeof table);
  }
  if (*capacity < CHUNK_ITEMS) TRY(grow_first(table, capacity, needed, item_size));
  while (*capacity < needed) {
    if (!(table[*capacity >> CHUNK_BITS] = items_new(CHUNK_ITEMS, item_size))) return SQLITE_NOMEM;
    *capacity = (uint32_t)MIN((uint64_t)*capacity + CHUNK_ITEMS, UINT32_MAX);
  }
  return SQLITE_OK;
}

void chunks_fill(void *chunks, uint32_t first, uint32_t end, size_t item_size, int fill) {
  for (uint32_t size; first < end; first += size) {
    uint32_t place = first % CHUNK_ITEMS;
    size = MIN(end - first, CHUNK_ITEMS - place);
    memset(table_of(chunks)[first >> CHUNK_BITS] + place * item_size, fill, size * item_size);
  }
}

void chunks_free(void *chunks, uint32_t *capacity) {
  char **table = table_of(chunks), **none = NULL;
  for (uint32_t i = 0; i < chunk_count(*capacity); i++) sqlite3_free(table[i]);
  sqlite3_free(table);
  memcpy(chunks, &none, sizeof none);
  *capacity = 0;
}
