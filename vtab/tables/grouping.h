/* Puts rows in the order of a GROUP BY. Only the distinct values are sorted, so with few groups this is many times
 * faster than SQLite's sorter. */
#pragma once

#include "vtab/tables/rows.h"

enum { MAX_GROUPING_COLUMNS = 8 };

/* Orders the rows at these positions of `list`, or of the table if it is NULL, ascending by the columns. Rows of one
 * group keep their order. The caller frees *ordered whatever happens. */
int rows_group(Rows *rows, const Keyed *list, RowRange range, const Column *const *columns, int column_count,
               Keyed **ordered, Job *job);
