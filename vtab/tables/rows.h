/* Opening a table's rows and finding some among them. Values compare exactly as SQLite would compare them. */
#pragma once

#include "vtab/tables/table.h"

/* The caller has set `table`, `profile` and `host` and zeroed the rest. A failure leaves nothing to close. */
int rows_open(Rows *rows, sqlite3_value **arguments, Job *job);
void rows_close(Rows *rows);

int table_column_count(const Table *table);

/* The stage that the column needs must be ready. */
static inline Cell rows_cell(Rows *rows, const Column *column, uint32_t row) {
  At at = {rows, rows->profile, column, row};
  if (column->via && (at.row = column->via(&at)) == NO_ID) return cell_null();
  return column->get(&at);
}

/* How many rows ahead a scan asks for memory. */
enum { PREFETCH_DISTANCE = 24 };

__attribute__((always_inline)) static inline void rows_prefetch(const Rows *rows, uint32_t row) {
  if (rows->item_size && row < rows->count) __builtin_prefetch((const char *)rows->items + row * rows->item_size);
}

/* Rows from `first` up to but not including `end`. */
typedef struct {
  uint32_t first, end;
} RowRange;

/* Narrows the range to where the column meets an SQLITE_INDEX_CONSTRAINT_ operator: EQ, LT, LE, GT or GE. The column is
 * SORTED, or else the range is one of positions in `list`, which is in the column's order. */
int rows_narrow(Rows *rows, const Column *column, const Keyed *list, int comparison, sqlite3_value *value,
                RowRange *range);

/* Equal values have equal keys. */
uint64_t cell_key(Cell cell);

/* The column's whole index, or its range index; borrowed. */
int rows_index(Rows *rows, const Column *column, bool for_ranges, RowList *out, Job *job);

/* Finds candidates for `column = value`, or in a range index for `range_key = value`: every match and perhaps more.
 * Where the column has a `search`, the caller frees them. *usable is false if only a scan can tell. */
int rows_look_up(Rows *rows, const Column *indexed, bool for_ranges, sqlite3_value *value, RowList *found, bool *usable,
                 Job *job);
