#include "vtab/engine/rows.h"

#include "vtab/engine/indexes.h"

int table_column_count(const Table *table) {
  int count = 0;
  while (table->columns[count].name) count++;
  return count;
}

const Column *table_column_named(const Table *table, const char *name) {
  const Column *column = table->columns;
  while (strcmp(column->name, name) != 0) column++;
  return column;
}

int rows_open(Rows *rows, sqlite3_value **arguments, Job *job) {
  TRY(rows_prepare(rows, rows->table->needs, job));
  if (rows->table->state_size && !(rows->state = items_new_filled(1, rows->table->state_size, 0))) return SQLITE_NOMEM;
  rows->job = job;
  rows->arguments = arguments;
  int rc = rows->table->open(rows);
  rows->job = NULL;
  rows->arguments = NULL;
  if (rc) rows_close(rows);
  return rc;
}

void rows_close(Rows *rows) {
  if (rows->state && rows->table->clear) rows->table->clear(rows->state);
  sqlite3_free(rows->state);
  if (rows->owns_items) sqlite3_free((void *)rows->items);
  indexes_free(rows);
  array_free(&rows->scratch);
  *rows = (Rows){rows->table, rows->dataset, rows->host, rows->kept};
}

/* The first row in the range whose value is above `bound`, or with `or_equal` at least that. */
static uint32_t first_row_above(Rows *rows, const Column *column, RowRange range, long double bound, bool or_equal) {
  while (range.first < range.end) {
    uint32_t middle = range.first + (range.end - range.first) / 2;
    Cell cell = rows_cell(rows, column, range_row(&range, middle));
    if (cell.kind == CELL_INTEGER && (or_equal ? cell.integer >= bound : cell.integer > bound)) {
      range.end = middle;
    } else {
      range.first = middle + 1;
    }
  }
  return range.first;
}

void rows_narrow(Rows *rows, const Column *column, int comparison, sqlite3_value *value, RowRange *range) {
  if (column_is_row_id(column) && comparison == SQLITE_INDEX_CONSTRAINT_EQ &&
      sqlite3_value_type(value) == SQLITE_INTEGER) {
    int64_t row = sqlite3_value_int64(value);
    *range =
        row >= range->first && row < range->end ? (RowRange){NULL, (uint32_t)row, (uint32_t)row + 1} : (RowRange){0};
    return;
  }
  long double bound = value_number(value);
  if (comparison == SQLITE_INDEX_CONSTRAINT_IS && isnan(bound)) {
    range->end = first_row_above(rows, column, *range, -INFINITY, true);
    return;
  }
  if (isnan(bound)) *range = (RowRange){0};
  bool has_lower = comparison != SQLITE_INDEX_CONSTRAINT_LT && comparison != SQLITE_INDEX_CONSTRAINT_LE;
  bool has_upper = comparison != SQLITE_INDEX_CONSTRAINT_GT && comparison != SQLITE_INDEX_CONSTRAINT_GE;
  /* Even without a lower bound, the NULLs at the start are passed over. */
  range->first =
      first_row_above(rows, column, *range, has_lower ? bound : -INFINITY, comparison != SQLITE_INDEX_CONSTRAINT_GT);
  if (has_upper) range->end = first_row_above(rows, column, *range, bound, comparison == SQLITE_INDEX_CONSTRAINT_LT);
}

/* The first position in the range whose row is `row` or a later one. */
static uint32_t position_of_row(RowRange range, uint32_t row) {
  if (range.first == range.end || range_row(&range, range.end - 1) < row) return range.end;
  while (range_row(&range, range.first) < row) {
    uint32_t middle = range.first + (range.end - range.first) / 2;
    if (range_row(&range, middle) < row) {
      range.first = middle + 1;
    } else {
      range.end = middle;
    }
  }
  return range.first;
}

RowRange range_within(RowRange range, RowRange window) {
  return (RowRange){range.list, position_of_row(range, window.first), position_of_row(range, window.end)};
}
