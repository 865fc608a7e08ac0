#include "vtab/engine/rows.h"

#include "vtab/base/map.h"
#include "vtab/base/value.h"

int table_column_count(const Table *table) {
  int count = 0;
  while (table->columns[count].name) count++;
  return count;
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
  for (int i = rows->indexes ? 2 * table_column_count(rows->table) : 0; i-- > 0;) chunked_free(&rows->indexes[i].rows);
  sqlite3_free(rows->indexes);
  array_free(&rows->scratch);
  *rows = (Rows){rows->table, rows->dataset, rows->host, rows->kept};
}

/* The value as a numeric column sees it: NaN for NULL, and infinity for what is no number, which sorts after all. */
static long double number_of(sqlite3_value *value) {
  Weight number;
  return value_as_number(value, &number) ? number : sqlite3_value_type(value) == SQLITE_NULL ? NAN : INFINITY;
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
  if (column->flags == ROW_ID && comparison == SQLITE_INDEX_CONSTRAINT_EQ &&
      sqlite3_value_type(value) == SQLITE_INTEGER) {
    int64_t row = sqlite3_value_int64(value);
    *range =
        row >= range->first && row < range->end ? (RowRange){NULL, (uint32_t)row, (uint32_t)row + 1} : (RowRange){0};
    return;
  }
  long double bound = number_of(value);
  if (isnan(bound)) *range = (RowRange){0};
  bool has_lower = comparison != SQLITE_INDEX_CONSTRAINT_LT && comparison != SQLITE_INDEX_CONSTRAINT_LE;
  bool has_upper = comparison != SQLITE_INDEX_CONSTRAINT_GT && comparison != SQLITE_INDEX_CONSTRAINT_GE;
  /* Even without a lower bound, the NULLs at the start are passed over. */
  range->first =
      first_row_above(rows, column, *range, has_lower ? bound : -INFINITY, comparison != SQLITE_INDEX_CONSTRAINT_GT);
  if (has_upper) range->end = first_row_above(rows, column, *range, bound, comparison == SQLITE_INDEX_CONSTRAINT_LT);
}

uint64_t cell_key(Cell cell) {
  if (cell.kind == CELL_REAL) cell = cell_weight(cell.real);
  if (cell.kind == CELL_TEXT) return hash_of_bytes(cell.text, strlen(cell.text));
  return cell.kind == CELL_SIZED_TEXT || cell.kind == CELL_BLOB ? hash_of_bytes(cell.text, cell.size)
                                                                : (uint64_t)cell.integer;
}

/* Keys the listed rows by a column and sorts them, leaving out NULLs. Integers keep their order if `by_value`. */
static int sort_by(Rows *rows, const Column *column, bool by_value, KeyedColumn *list, Job *job) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < list->count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t row = chunked_at(list, i)->id;
    Cell cell = rows_cell(rows, column, row);
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    if (cell.kind == CELL_NULL) continue;
    *chunked_at(list, kept) = (Keyed){by_value ? sort_key_of(cell.integer) : cell_key(cell), row};
    kept++;
  }
  list->count = kept;
  return keyed_column_sort(list);
}

static int build_index(Rows *rows, const Column *column, bool for_ranges, KeyedColumn *index, Job *job) {
  TRY(chunked_resize(index, rows->count));
  for (uint32_t row = 0; row < rows->count; row++) chunked_at(index, row)->id = row;
  TRY(sort_by(rows, column, for_ranges, index, job));
  return for_ranges && column->range_key ? sort_by(rows, column->range_key, false, index, job) : SQLITE_OK;
}

int rows_index(Rows *rows, const Column *column, bool for_ranges, RowRange *all, Job *job) {
  if (!rows->indexes)
    rows->indexes = items_new_filled(2 * (uint64_t)table_column_count(rows->table), sizeof *rows->indexes, 0);
  if (!rows->indexes) return SQLITE_NOMEM;
  Index *index = &rows->indexes[2 * (column - rows->table->columns) + for_ranges];
  int rc = index->is_built ? SQLITE_OK : build_index(rows, column, for_ranges, &index->rows, job);
  if (rc) chunked_free(&index->rows);
  index->is_built = !rc;
  *all = (RowRange){&index->rows, 0, index->rows.count};
  return rc;
}

int rows_look_up(Rows *rows, const Column *indexed, bool for_ranges, sqlite3_value *value, KeyedColumn *room,
                 RowRange *found, Job *job) {
  const Column *column = for_ranges ? indexed->range_key : indexed;
  int type = sqlite3_value_type(value);
  bool is_text = !strcmp(column->type, "TEXT");
  /* Whether text equals a number depends on where the number comes from, which only SQLite knows. */
  bool needs_scan = is_text && (type == SQLITE_INTEGER || type == SQLITE_FLOAT);
  *found = (RowRange){needs_scan ? NULL : room};
  if (needs_scan || type == SQLITE_NULL) return SQLITE_OK;
  long double number = is_text ? 0 : number_of(value);
  uint64_t key = cell_key(cell_weight(number));
  if (type == SQLITE_BLOB || (type == SQLITE_TEXT && (is_text || isinf(number)))) {
    const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    if (!text && (size || type == SQLITE_TEXT)) return SQLITE_NOMEM;
    if (column->search) {
      TRY(column->search(rows, text, size, room));
      found->end = room->count;
      return SQLITE_OK;
    }
    key = hash_of_bytes(text, size);
  }
  TRY(rows_index(rows, indexed, for_ranges, found, job));
  found->first = keyed_column_count_below(found->list, key);
  if (key < UINT64_MAX) found->end = keyed_column_count_below(found->list, key + 1);
  return SQLITE_OK;
}
