/* The indexes of a table's rows. Each is built on first use, or once scans have shown that it would pay. */
#pragma once

#include "vtab/engine/peaks.h"

typedef enum {
  BY_KEY,   /* by cell_key, and then by row */
  BY_VALUE, /* the rows that are not NULL, by cell_floor */
  BY_RANGE, /* those of BY_VALUE, grouped by the cell_key of the column's `range_key` */
  INDEX_KINDS
} IndexKind;

/* The column's whole index. What the column needs must be prepared. */
int index_get(Rows *rows, const Column *column, IndexKind kind, RowRange *all, Job *job);

/* Notes that `scanned` rows are about to be visited for want of this index. Once that has cost `patience` scans of the
 * table, it gives the index. Until then all->list is NULL. */
int index_get_if_due(Rows *rows, const Column *column, IndexKind kind, uint32_t scanned, double patience, RowRange *all,
                     Job *job);

/* The part of a whole index with the keys from `low` to `high`. */
RowRange index_between(RowRange all, uint64_t low, uint64_t high);

/* Like index_get_if_due, for the peaks that `wanted` describes, over the table or an index. *peaks is NULL until then.
 */
int peaks_get_if_due(Rows *rows, Peaks wanted, uint32_t scanned, double patience, const Peaks **peaks, Job *job);

/* The cell_key of the column in some rows from all over the table, in order. NULLs are left out. */
typedef struct {
  uint32_t rows, count; /* that were read, and that were kept */
  Keyed keys[];
} KeySample;

int key_sample_get(Rows *rows, const Column *column, const KeySample **sample);

void indexes_free(Rows *rows);
