/* The BLOB that interval_set makes. It holds the tag, the intervals and a Footer. If the set has keys, each interval's
 * keys form a tuple, and two more parts come before the Footer: the number of each interval's tuple, and the distinct
 * tuples. A set without rows is only the tag. */
#pragma once

#include "ext/core/packed.h"
#include "ext/interval/sweep.h"
#include "vtab/base/map.h"

enum { MAX_KEYS = 8 };

/* The distinct tuples of keys in several sets. Zero-initialise to start empty. */
typedef struct {
  Map by_tuple;
  ARRAY(Cell) cells; /* `key_count` for each tuple, borrowed from the first set that had it */
  uint32_t key_count;
  bool has_key_count;
} Partitions;

/* Checks and reads an argument. The caller frees set->partitions whatever happens. */
int interval_set_read(const Rows *rows, int argument, Partitions *partitions, IntervalSet *set);
