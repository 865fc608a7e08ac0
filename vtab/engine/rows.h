/* Opening a table's rows, and narrowing ranges of them. Values compare exactly as SQLite would compare them. */
#pragma once

#include "vtab/engine/keys.h"

/* The caller has set `table`, `dataset` and `host` and zeroed the rest. A failure leaves nothing to close. */
int rows_open(Rows *rows, sqlite3_value **arguments, Job *job);
void rows_close(Rows *rows);

int table_column_count(const Table *table);

/* The table must have a column of this name. */
const Column *table_column_named(const Table *table, const char *name);

static inline int rows_prepare(Rows *rows, unsigned needs, Job *job) {
  if (!(needs & ~rows->met)) return SQLITE_OK;
  TRY(rows->dataset.kind->prepare(rows->dataset.data, needs, job));
  rows->met |= needs;
  return SQLITE_OK;
}

/* The column's `needs` must be prepared. */
static inline Cell rows_cell(Rows *rows, const Column *column, uint32_t row) {
  At at = {rows, rows->dataset.data, column, row};
  if (column->via && (at.row = column->via(&at)) == NO_ID) return cell_null();
  /* The commonest getters are worth a test, since a call through a pointer is often mispredicted. */
  if (column->get == get_row_id) return cell_integer(at.row);
  if (column->get == get_field_id) return cell_id(*(const uint32_t *)((const char *)at_item(&at) + column->parameter));
  return column->get(&at);
}

/* How many rows ahead a scan prefetches. */
enum { PREFETCH_DISTANCE = 24 };

__attribute__((always_inline)) static inline void rows_prefetch(const Rows *rows, uint32_t row) {
  if (rows->item_size && row < rows->count) __builtin_prefetch(rows_item(rows, row));
}

/* Prefetches what one cell reads, if its column has a `prefetch`. */
static inline void rows_prefetch_cell(Rows *rows, const Column *column, uint32_t row) {
  At at = {rows, rows->dataset.data, column, row};
  if (column->prefetch && (!column->via || (at.row = column->via(&at)) != NO_ID)) column->prefetch(&at);
}

/* The rows at the positions from `first` up to but not including `end` of a list, or of the table itself. */
typedef struct {
  const KeyedColumn *list; /* borrowed; NULL for the table */
  uint32_t first, end;
} RowRange;

static inline uint32_t range_row(const RowRange *range, uint32_t position) {
  return range->list ? chunked_at(range->list, position)->id : position;
}

static inline uint32_t range_size(RowRange range) { return range.end - range.first; }

/* Narrows the range to where the column meets an SQLITE_INDEX_CONSTRAINT_ operator: EQ, IS, LT, LE, GT or GE. Its rows
 * must be in the column's order. */
void rows_narrow(Rows *rows, const Column *column, int comparison, sqlite3_value *value, RowRange *range);

/* The part of `range`, whose list is in row order, with rows that lie in `window`, a range of the table. */
RowRange range_within(RowRange range, RowRange window);
