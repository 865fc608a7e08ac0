/* The indexes of a table's rows. Each is built on first use, or once scans have shown that it would pay. */
#pragma once

#include "vtab/engine/peaks.h"

typedef enum {
  BY_KEY,   /* by cell_key, and then by row */
  BY_VALUE, /* the rows that are not NULL, by cell_floor */
  BY_RANGE, /* like BY_VALUE, but first grouped by the cell_key of the column's `range_key` */
  INDEX_KINDS
} IndexKind;

/* Gives the column's whole index, building it if need be. The column's `needs` must be prepared. */
int index_get(Rows *rows, const Column *column, IndexKind kind, RowRange *all, Job *job);

/* Notes that `scanned` rows are about to be visited because this index is not built. Once such visits add up to
 * `patience` scans of the whole table, it builds the index and gives it. Until then all->list is NULL. */
int index_get_if_due(Rows *rows, const Column *column, IndexKind kind, uint32_t scanned, double patience, RowRange *all,
                     Job *job);

/* The part of a whole index with the keys from `low` to `high`. */
RowRange index_between(RowRange all, uint64_t low, uint64_t high);

/* Like index_get_if_due, for the peaks that `wanted` describes. *peaks is NULL until they are built. */
int peaks_get_if_due(Rows *rows, Peaks wanted, uint32_t scanned, double patience, const Peaks **peaks, Job *job);

/* The sorted cell_keys of a column in rows spread over the table. NULLs are left out. */
typedef struct {
  uint32_t rows, count; /* how many rows were read, and how many of them were not NULL */
  Keyed keys[];
} KeySample;

int key_sample_get(Rows *rows, const Column *column, const KeySample **sample);

void indexes_free(Rows *rows);
