#include "vtab/base/matching.h"

int matching_init(Matching *matching, uint32_t old_count, uint32_t new_count) {
  *matching = (Matching){{old_count, new_count},
                         {items_new_filled(old_count, sizeof(uint32_t), FILL_NO_ID),
                          items_new_filled(new_count, sizeof(uint32_t), FILL_NO_ID)}};
  return matching->partner[OLD] && matching->partner[NEW] ? SQLITE_OK : SQLITE_NOMEM;
}

void matching_free(Matching *matching) {
  sqlite3_free(matching->partner[OLD]);
  sqlite3_free(matching->partner[NEW]);
}

void matching_join(Matching *matching, uint32_t old, uint32_t new) {
  if (matching->partner[OLD][old] != NO_ID || matching->partner[NEW][new] != NO_ID) return;
  matching->partner[OLD][old] = new;
  matching->partner[NEW][new] = old;
}

int matching_pass(Matching *matching, ItemKey *key_of, const void *context) {
  Map first = {0};
  uint32_t *next = items_new(matching->count[OLD], sizeof *next); /* the next old item with the same key */
  int rc = next ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t old = matching->count[OLD]; !rc && old-- > 0;) {
    if (matching->partner[OLD][old] != NO_ID) continue;
    Key key = key_of(context, OLD, old);
    next[old] = map_get(&first, key);
    rc = map_put(&first, key, old);
  }
  for (uint32_t item = 0; !rc && item < matching->count[NEW]; item++) {
    if (matching->partner[NEW][item] != NO_ID) continue;
    Key key = key_of(context, NEW, item);
    uint32_t old = map_get(&first, key);
    if (old == NO_ID) continue;
    matching_join(matching, old, item);
    if (next[old] != NO_ID) rc = map_put(&first, key, next[old]);
  }
  sqlite3_free(next);
  map_free(&first);
  return rc;
}
