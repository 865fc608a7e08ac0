/* Pairs the items of two lists, in passes that ask for less and less likeness. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/map.h"

typedef enum { OLD, NEW, SIDES } Side;

typedef struct {
  uint32_t count[SIDES];
  uint32_t *partner[SIDES]; /* NO_ID until paired */
} Matching;

/* The caller frees it whatever happens. */
int matching_init(Matching *matching, uint32_t old_count, uint32_t new_count);
void matching_free(Matching *matching);

/* Does nothing unless both are still single. */
void matching_join(Matching *matching, uint32_t old, uint32_t new);

typedef Key ItemKey(const void *context, Side side, uint32_t item);

/* Pairs the single items that have equal keys, first with first. */
int matching_pass(Matching *matching, ItemKey *key_of, const void *context);

/* The same for partners and for no others. An old item keeps its own. */
static inline uint32_t matching_number(const Matching *matching, Side side, uint32_t item) {
  if (side == OLD) return item;
  return matching->partner[NEW][item] == NO_ID ? matching->count[OLD] + item : matching->partner[NEW][item];
}

/* The item on that side with this number, or NO_ID. */
static inline uint32_t matching_item(const Matching *matching, Side side, uint32_t number) {
  if (number < matching->count[OLD]) return side == OLD ? number : matching->partner[OLD][number];
  return side == OLD ? NO_ID : number - matching->count[OLD];
}
