/* Pairs the items of an old list with those of a new one. The caller makes several passes, each with a looser key. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/map.h"

typedef enum { OLD, NEW, SIDES } Side;

typedef struct {
  uint32_t count[SIDES];
  uint32_t *partner[SIDES]; /* NO_ID until paired */
} Matching;

/* Call matching_free even if this fails. */
int matching_init(Matching *matching, uint32_t old_count, uint32_t new_count);
void matching_free(Matching *matching);

/* Pairs two items, unless either has a partner already. */
void matching_join(Matching *matching, uint32_t old, uint32_t new);

typedef Key ItemKey(const void *context, Side side, uint32_t item);

/* Pairs the items that have equal keys and no partner yet. Several with one key are paired in their order. */
int matching_pass(Matching *matching, ItemKey *key_of, const void *context);

/* A number that an item shares only with its partner. For an old item it is the item's index. */
static inline uint32_t matching_number(const Matching *matching, Side side, uint32_t item) {
  if (side == OLD) return item;
  return matching->partner[NEW][item] == NO_ID ? matching->count[OLD] + item : matching->partner[NEW][item];
}

/* The item on that side with this number, or NO_ID. */
static inline uint32_t matching_item(const Matching *matching, Side side, uint32_t number) {
  if (number < matching->count[OLD]) return side == OLD ? number : matching->partner[OLD][number];
  return side == OLD ? NO_ID : number - matching->count[OLD];
}
