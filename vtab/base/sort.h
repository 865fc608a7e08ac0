/* A stable sort of ids by 64-bit keys, in linear time. */
#pragma once

#include "vtab/base/chunked.h"

typedef struct __attribute__((packed, aligned(4))) {
  uint64_t key;
  uint32_t id;
} Keyed;

typedef CHUNKED(Keyed) KeyedColumn;

/* A key that orders signed numbers. */
static inline uint64_t sort_key_of(int64_t value) { return (uint64_t)value ^ (UINT64_C(1) << 63); }

int keyed_sort(Keyed *items, uint32_t count);
int keyed_column_sort(KeyedColumn *items);

/* The last index at which `starts` is at most `value`. `starts` must be sorted and begin with 0. */
uint32_t run_holding(const uint32_t *starts, uint32_t count, uint32_t value);

/* In sorted items: how many have a key below `key`. */
uint32_t keyed_count_below(const Keyed *items, uint32_t count, uint64_t key);
uint32_t keyed_column_count_below(const KeyedColumn *items, uint64_t key);
