/* Opening a table's rows and finding some among them. Values compare exactly as SQLite would compare them. */
#pragma once

#include "vtab/engine/table.h"

/* The caller has set `table`, `dataset` and `host` and zeroed the rest. A failure leaves nothing to close. */
int rows_open(Rows *rows, sqlite3_value **arguments, Job *job);
void rows_close(Rows *rows);

int table_column_count(const Table *table);

static inline int rows_prepare(Rows *rows, unsigned needs, Job *job) {
  if (!(needs & ~rows->met)) return SQLITE_OK;
  TRY(rows->dataset.kind->prepare(rows->dataset.data, needs, job));
  rows->met |= needs;
  return SQLITE_OK;
}

/* What the column needs must be prepared. */
static inline Cell rows_cell(Rows *rows, const Column *column, uint32_t row) {
  At at = {rows, rows->dataset.data, column, row};
  if (column->via && (at.row = column->via(&at)) == NO_ID) return cell_null();
  return column->get(&at);
}

/* How many rows ahead a scan asks for memory. */
enum { PREFETCH_DISTANCE = 24 };

__attribute__((always_inline)) static inline void rows_prefetch(const Rows *rows, uint32_t row) {
  if (rows->item_size && row < rows->count) __builtin_prefetch(rows_item(rows, row));
}

/* The rows at the positions from `first` up to but not including `end` of a list, or of the table itself. */
typedef struct {
  const KeyedColumn *list; /* borrowed; NULL for the table */
  uint32_t first, end;
} RowRange;

static inline uint32_t range_row(const RowRange *range, uint32_t position) {
  return range->list ? chunked_at(range->list, position)->id : position;
}

/* Narrows the range to where the column meets an SQLITE_INDEX_CONSTRAINT_ operator: EQ, LT, LE, GT or GE. Its rows must
 * be in the column's order. */
void rows_narrow(Rows *rows, const Column *column, int comparison, sqlite3_value *value, RowRange *range);

/* Equal values have equal keys. */
uint64_t cell_key(Cell cell);

/* The column's whole index, or its range index. */
int rows_index(Rows *rows, const Column *column, bool for_ranges, RowRange *all, Job *job);

/* Finds candidates for `column = value`, or in a range index for `range_key = value`: every match and perhaps more.
 * found->list stays NULL if only a scan can tell. A column's `search` fills `room`, which the caller frees. */
int rows_look_up(Rows *rows, const Column *indexed, bool for_ranges, sqlite3_value *value, KeyedColumn *room,
                 RowRange *found, Job *job);
