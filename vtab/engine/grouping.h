/* Puts rows in the order of a GROUP BY. Only the distinct values are sorted, so with few groups this is many times
 * faster than SQLite's sorter. */
#pragma once

#include "vtab/engine/rows.h"

enum { MAX_GROUPING_COLUMNS = 8 };

typedef struct {
  const Column *column;
  bool is_descending;
} GroupingTerm;

/* Lists the range's rows in the order of the terms. Rows of one group keep their order. The caller frees *ordered
 * whatever happens. */
int rows_group(Rows *rows, RowRange range, const GroupingTerm *terms, int column_count, KeyedColumn *ordered, Job *job);
