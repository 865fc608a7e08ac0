#include "ext/perfetto/stored_table.h"

#include "ext/perfetto/objects.h"
#include "vtab/engine/rows.h"

enum { SAMPLE_SIZE = 2048 };

static int open_stored(Rows *rows) {
  const StoredTable *table = (const StoredTable *)rows->table;
  rows->items = &table->grid;
  rows->count = table->grid.row_count;
  return SQLITE_OK;
}

static void destroy_stored(const Table *table) {
  grid_free(&((StoredTable *)table)->grid);
  runtime_table_free(table);
}

/* Gives the column one type, which is `declared` if its values leave that open. */
static int settle_type(Cells *cells, const char *name, int declared, int *type, Job *job) {
  bool has[CELL_NO_MEMORY] = {0};
  for (uint32_t i = 0; i < cells->count; i++) has[chunked_at(cells, i)->kind] = true;
  bool has_numbers = has[CELL_INTEGER] || has[CELL_REAL];
  if (has_numbers + has[CELL_SIZED_TEXT] + has[CELL_BLOB] > 1) {
    return job_fail(job, "the column %s mixes text, numbers or blobs; CAST its values to one type", name);
  }
  *type = has[CELL_SIZED_TEXT] ? SQLITE_TEXT : has[CELL_BLOB] ? SQLITE_BLOB : has_numbers ? SQLITE_INTEGER : declared;
  if (has[CELL_REAL] || (has_numbers && declared == SQLITE_FLOAT)) *type = SQLITE_FLOAT;
  for (uint32_t i = 0; *type == SQLITE_FLOAT && i < cells->count; i++) {
    if (chunked_at(cells, i)->kind == CELL_INTEGER)
      *chunked_at(cells, i) = cell_real((double)chunked_at(cells, i)->integer);
  }
  if (*type == ANY_TYPE) *type = SQLITE_INTEGER; /* only NULLs, and so joins on it need no scan */
  return SQLITE_OK;
}

static bool is_sorted(const Cells *cells) {
  for (uint32_t i = 1; i < cells->count; i++) {
    const Cell *before = chunked_at(cells, i - 1), *cell = chunked_at(cells, i);
    if (before->kind != CELL_NULL && (cell->kind == CELL_NULL || cell->integer < before->integer)) return false;
  }
  return true;
}

/* Estimates from the chance that two rows of a sample are equal. A join order chosen without this can be quadratic. */
static int estimate_rows_per_key(const Cells *cells, uint32_t *estimate) {
  uint32_t size = MIN(cells->count, SAMPLE_SIZE), stride = size ? cells->count / size : 1, taken = 0;
  Keyed *sample = items_new(size, sizeof *sample);
  if (!sample) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < size; i++) {
    Cell cell = *chunked_at(cells, i * stride + hash_mix(i) % stride);
    if (cell.kind != CELL_NULL) sample[taken++] = (Keyed){cell_key(cell), i};
  }
  int rc = keyed_sort(sample, taken);
  double equal_pairs = 0;
  for (uint32_t i = 1, run = 0; i < taken; i++) equal_pairs += run = sample[i].key == sample[i - 1].key ? run + 1 : 0;
  *estimate = 1 + (uint32_t)(equal_pairs > 0 ? 2 * equal_pairs / taken / (size - 1) * (cells->count - 1) : 0);
  sqlite3_free(sample);
  return rc;
}

static int add_column(StoredTable *table, const char *name, const Fields *declared, Job *job) {
  Cells *cells = &table->grid.columns[table->base.columns.count];
  int position = fields_find(declared, name, strlen(name)), type;
  TRY(settle_type(cells, name, position < 0 ? ANY_TYPE : declared->items[position].type, &type, job));
  TRY(grid_column_add(&table->base, name, type));
  Column *column = array_last(&table->base.columns);
  if (type == SQLITE_BLOB) return SQLITE_OK;
  if (type == SQLITE_INTEGER && is_sorted(cells)) column->flags = SORTED;
  return estimate_rows_per_key(cells, &column->rows_per_key);
}

static int fill(StoredTable *table, const Definition *definition, sqlite3_stmt *query, Job *job) {
  TRY(grid_fill(&table->grid, query, NULL, job));
  bool has_auto_id = false;
  for (int i = 0; i < table->grid.column_count; i++) {
    const char *name = sqlite3_column_name(query, i);
    if (!name) return SQLITE_NOMEM;
    has_auto_id |= !sqlite3_stricmp(name, "_auto_id");
    TRY(add_column(table, name, &definition->columns, job));
  }
  table->base.table.typical_rows = table->grid.row_count;
  table->base.table.open = open_stored;
  if (has_auto_id) return SQLITE_OK;
  TRY(grid_column_add(&table->base, "_auto_id", SQLITE_INTEGER));
  Column *auto_id = array_last(&table->base.columns);
  *auto_id = (Column){auto_id->name, "INTEGER HIDDEN", get_row_id, .flags = ROW_ID};
  return SQLITE_OK;
}

int stored_table_add(Dialect *dialect, const Definition *definition, sqlite3_stmt *query, int64_t *id, Job *job) {
  StoredTable *table = runtime_table_new(sizeof *table, definition->name, destroy_stored);
  if (!table) return SQLITE_NOMEM;
  *id = table->id = ++dialect->last_table_id;
  int rc = fill(table, definition, query, job);
  if (!rc) rc = array_push(&dialect->tables, table);
  if (rc) table_release(&table->base.table);
  return rc;
}

StoredTable *stored_table_find(const Dialect *dialect, int64_t id) {
  for (uint32_t i = 0; i < dialect->tables.count; i++) {
    if (dialect->tables.items[i]->id == id) return dialect->tables.items[i];
  }
  return NULL;
}

int stored_table_index(StoredTable *table, const Fields *columns, Job *job) {
  const Column *before = NULL;
  for (uint32_t i = 0; i < columns->count; i++) {
    Column *column = table->base.columns.items;
    while (column->name && sqlite3_stricmp(column->name, columns->items[i].name) != 0) column++;
    if (!column->name) {
      return job_fail(job, "the table %s has no column %s to index", table->base.table.name, columns->items[i].name);
    }
    /* Running queries rely on a column's first hint, so it stays. */
    if (!column->has_range_index && !column->flags && !strcmp(column->type, "INTEGER")) {
      column->has_range_index = true;
      column->range_key = before;
    }
    before = column->flags & UNINDEXED ? NULL : column;
  }
  return statements_expire(job);
}

int stored_tables_collect(Dialect *dialect, Job *job) {
  if (sqlite3_txn_state(job->db, "temp") == SQLITE_TXN_WRITE || dialect->depth) return SQLITE_OK;
  for (uint32_t i = dialect->tables.count; i-- > 0;) {
    bool is_used;
    TRY(object_table_is_used(dialect->tables.items[i]->id, &is_used, job));
    if (is_used) continue;
    table_release(&dialect->tables.items[i]->base.table);
    dialect->tables.items[i] = dialect->tables.items[--dialect->tables.count];
  }
  return SQLITE_OK;
}
