/* The BLOB that interval_set makes. After the tag come the intervals; with keys, the number of each one's tuple and
 * then the distinct tuples; and last a Footer. A set of no rows is the tag alone. */
#pragma once

#include "ext/core/packed.h"
#include "ext/interval/sweep.h"
#include "vtab/base/map.h"

enum { MAX_KEYS = 8 };

/* The distinct tuples of keys in several sets. Zero-initialise to start empty. */
typedef struct {
  Map by_tuple;
  ARRAY(Cell) cells; /* `key_count` for each; borrowed from the first set that had it */
  uint32_t key_count;
  bool has_key_count;
} Partitions;

/* Checks and reads an argument. The caller frees set->partitions whatever happens. */
int interval_set_read(const Rows *rows, int argument, Partitions *partitions, IntervalSet *set);
