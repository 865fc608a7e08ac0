#include "vtab/tables/rows.h"

#include "vtab/base/value.h"

int table_column_count(const Table *table) {
  int count = 0;
  while (table->columns[count].name) count++;
  return count;
}

int rows_open(Rows *rows, sqlite3_value **arguments, Job *job) {
  TRY(profile_need(rows->profile, rows->table->needs, job));
  rows->job = job;
  rows->arguments = arguments;
  int rc = rows->table->open(rows);
  rows->job = NULL;
  rows->arguments = NULL;
  if (rc) rows_close(rows);
  return rc;
}

void rows_close(Rows *rows) {
  if (rows->owned && rows->table->close) rows->table->close(rows);
  sqlite3_free(rows->owned);
  for (int i = rows->indexes ? 2 * table_column_count(rows->table) : 0; i-- > 0;) sqlite3_free(rows->indexes[i].items);
  sqlite3_free(rows->indexes);
  array_free(&rows->scratch);
  *rows = (Rows){rows->table, rows->profile, rows->host, rows->kept};
}

/* The value as a numeric column sees it: NaN for NULL, and infinity for what is no number, which sorts after all. */
static long double number_of(sqlite3_value *value) {
  Weight number;
  return value_as_number(value, &number) ? number : sqlite3_value_type(value) == SQLITE_NULL ? NAN : INFINITY;
}

/* The first row in the range whose value is above `bound`, or with `or_equal` at least that. */
static uint32_t first_row_above(Rows *rows, const Column *column, const Keyed *list, RowRange range, long double bound,
                                bool or_equal) {
  while (range.first < range.end) {
    uint32_t middle = range.first + (range.end - range.first) / 2;
    Cell cell = rows_cell(rows, column, list ? list[middle].id : middle);
    if (cell.kind == CELL_INTEGER && (or_equal ? cell.integer >= bound : cell.integer > bound)) {
      range.end = middle;
    } else {
      range.first = middle + 1;
    }
  }
  return range.first;
}

int rows_narrow(Rows *rows, const Column *column, const Keyed *list, int comparison, sqlite3_value *value,
                RowRange *range) {
  if (column->flags == ROW_ID && comparison == SQLITE_INDEX_CONSTRAINT_EQ &&
      sqlite3_value_type(value) == SQLITE_INTEGER) {
    int64_t row = sqlite3_value_int64(value);
    *range = row >= range->first && row < range->end ? (RowRange){(uint32_t)row, (uint32_t)row + 1} : (RowRange){0};
    return SQLITE_OK;
  }
  long double bound = number_of(value);
  if (isnan(bound)) *range = (RowRange){0};
  bool has_lower = comparison != SQLITE_INDEX_CONSTRAINT_LT && comparison != SQLITE_INDEX_CONSTRAINT_LE;
  bool has_upper = comparison != SQLITE_INDEX_CONSTRAINT_GT && comparison != SQLITE_INDEX_CONSTRAINT_GE;
  /* Even without a lower bound, the NULLs at the start are passed over. */
  range->first = first_row_above(rows, column, list, *range, has_lower ? bound : -INFINITY,
                                 comparison != SQLITE_INDEX_CONSTRAINT_GT);
  if (has_upper)
    range->end = first_row_above(rows, column, list, *range, bound, comparison == SQLITE_INDEX_CONSTRAINT_LT);
  return SQLITE_OK;
}

uint64_t cell_key(Cell cell) {
  if (cell.kind == CELL_REAL) cell = cell_weight(cell.real);
  if (cell.kind == CELL_TEXT) return hash_of_bytes(cell.text, strlen(cell.text));
  return cell.kind == CELL_SIZED_TEXT || cell.kind == CELL_BLOB ? hash_of_bytes(cell.text, cell.size)
                                                                : (uint64_t)cell.integer;
}

/* Keys the listed rows by a column and sorts them, leaving out NULLs. Integers keep their order if `by_value`. */
static int sort_by(Rows *rows, const Column *column, bool by_value, RowList *list, Job *job) {
  uint32_t count = list->count;
  list->count = 0;
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t row = list->items[i].id;
    Cell cell = rows_cell(rows, column, row);
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    if (cell.kind != CELL_NULL)
      list->items[list->count++] = (Keyed){by_value ? sort_key_of(cell.integer) : cell_key(cell), row};
  }
  return keyed_sort(list->items, list->count);
}

static int build_index(Rows *rows, const Column *column, bool for_ranges, RowList *index, Job *job) {
  *index = (RowList){items_new(rows->count, sizeof *index->items), rows->count};
  if (!index->items) return SQLITE_NOMEM;
  for (uint32_t row = 0; row < rows->count; row++) index->items[row].id = row;
  TRY(sort_by(rows, column, for_ranges, index, job));
  return for_ranges && column->range_key ? sort_by(rows, column->range_key, false, index, job) : SQLITE_OK;
}

int rows_index(Rows *rows, const Column *column, bool for_ranges, RowList *out, Job *job) {
  if (!rows->indexes)
    rows->indexes = items_new_filled(2 * (uint64_t)table_column_count(rows->table), sizeof *rows->indexes, 0);
  if (!rows->indexes) return SQLITE_NOMEM;
  RowList *index = &rows->indexes[2 * (column - rows->table->columns) + for_ranges];
  int rc = index->items ? SQLITE_OK : build_index(rows, column, for_ranges, index, job);
  if (rc) {
    sqlite3_free(index->items);
    *index = (RowList){0};
  }
  *out = *index;
  return rc;
}

int rows_look_up(Rows *rows, const Column *indexed, bool for_ranges, sqlite3_value *value, RowList *found, bool *usable,
                 Job *job) {
  const Column *column = for_ranges ? indexed->range_key : indexed;
  *found = (RowList){0};
  int type = sqlite3_value_type(value);
  bool is_text = !strcmp(column->type, "TEXT");
  /* Whether text equals a number depends on where the number comes from, which only SQLite knows. */
  *usable = !is_text || (type != SQLITE_INTEGER && type != SQLITE_FLOAT);
  if (!*usable || type == SQLITE_NULL) return SQLITE_OK;
  long double number = is_text ? 0 : number_of(value);
  uint64_t key = cell_key(cell_weight(number));
  if (type == SQLITE_BLOB || (type == SQLITE_TEXT && (is_text || isinf(number)))) {
    const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    if (!text && (size || type == SQLITE_TEXT)) return SQLITE_NOMEM;
    if (column->search) return column->search(rows, text, size, found);
    key = hash_of_bytes(text, size);
  }
  TRY(rows_index(rows, indexed, for_ranges, found, job));
  uint32_t first = keyed_count_below(found->items, found->count, key);
  *found = (RowList){found->items + first, found->count - first};
  if (key < UINT64_MAX) found->count = keyed_count_below(found->items, found->count, key + 1);
  return SQLITE_OK;
}
