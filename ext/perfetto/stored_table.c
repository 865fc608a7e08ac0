#include "ext/perfetto/stored_table.h"

#include "ext/perfetto/objects.h"
#include "vtab/engine/rows.h"

enum { SAMPLE_SIZE = 2048 };

static void destroy_stored(const Table *table) {
  grid_free(&((StoredTable *)table)->grid);
  sqlite3_free(((StoredTable *)table)->query);
  runtime_table_free(table);
}

/* Chooses one type for all the column's values. Where they allow several, the declared type wins. */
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
  if (*type == ANY_TYPE) *type = SQLITE_INTEGER; /* it has only NULLs, and this type lets a join use an index */
  return SQLITE_OK;
}

static bool is_sorted(const Cells *cells) {
  for (uint32_t i = 1; i < cells->count; i++) {
    const Cell *before = chunked_at(cells, i - 1), *cell = chunked_at(cells, i);
    if (before->kind != CELL_NULL && (cell->kind == CELL_NULL || cell->integer < before->integer)) return false;
  }
  return true;
}

/* Estimates how many rows share a value, from the chance that two sampled rows are equal. A join order that is chosen
 * without this estimate can take quadratic time. */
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

/* Replaces the column's declared type by that of its values, and tells the planner about them. */
static int settle_column(Cells *cells, Column *column, Job *job) {
  int type;
  TRY(settle_type(cells, column->name, grid_column_type(column), &type, job));
  grid_column_set_type(column, type);
  if (type == SQLITE_INTEGER && is_sorted(cells)) column->flags = SORTED;
  if (column->flags || type != SQLITE_INTEGER) column->has_range_index = false;
  return type == SQLITE_BLOB ? SQLITE_OK : estimate_rows_per_key(cells, &column->rows_per_key);
}

static int fill(StoredTable *table, sqlite3_stmt *query, Job *job) {
  Column *columns = table->base.columns.items;
  TRY(grid_fill(&table->grid, query, NULL, job));
  if (table->grid.column_count != table->column_count)
    return job_fail(job, "the query of %s no longer gives its columns; create it again", table->base.table.name);
  for (int i = 0; i < table->column_count; i++) TRY(settle_column(&table->grid.columns[i], &columns[i], job));
  for (int i = 0; i < table->column_count; i++) {
    if (columns[i].range_key && columns[i].range_key->flags & UNINDEXED) columns[i].range_key = NULL;
  }
  table->base.table.typical_rows = table->grid.row_count;
  return SQLITE_OK;
}

static int fill_late(StoredTable *table, Dialect *dialect, Job *job) {
  const char *name = table->base.table.name;
  if (table->is_filling) return job_fail(job, "the query of %s reads %s itself; create it again", name, name);
  TRY(dialect_enter(dialect, name, job));
  bool was_checking = dialect->is_checking;
  dialect->is_checking = false;
  table->is_filling = true;
  sqlite3_stmt *query = NULL;
  int rc = job_prepare(job, &query, "%s", table->query);
  if (!rc) rc = fill(table, query, job);
  sqlite3_finalize(query);
  table->is_filling = false;
  dialect->is_checking = was_checking;
  dialect->depth--;
  if (rc) {
    grid_free(&table->grid);
    table->grid = (Grid){0};
  } else {
    sqlite3_free(table->query);
    table->query = NULL;
  }
  return rc;
}

/* The planner needs the rows to choose a join order that is not quadratic. If they cannot be had, it plans a scan. */
static int fill_for_planner(StoredTable *table, const Connection *connection) {
  if (connection->dialect->is_checking || table->planning_failure) return SQLITE_ERROR;
  Job job = {connection->db};
  int rc = fill_late(table, connection->dialect, &job);
  sqlite3_free(job.message);
  if (rc != SQLITE_NOMEM) table->planning_failure = rc;
  return rc;
}

static int fill_for_query(StoredTable *table, const Connection *connection, Job *job) {
  bool was_interrupted = table->planning_failure == SQLITE_INTERRUPT;
  table->planning_failure = SQLITE_OK;
  return was_interrupted ? SQLITE_INTERRUPT : fill_late(table, connection->dialect, job);
}

/* A job without a connection means that the planner is calling. */
static int open_stored(Rows *rows) {
  StoredTable *table = (StoredTable *)rows->table;
  if (table->query)
    TRY(rows->job->db ? fill_for_query(table, rows->host, rows->job) : fill_for_planner(table, rows->host));
  rows->items = &table->grid;
  rows->count = table->grid.row_count;
  return SQLITE_OK;
}

/* Nothing is known of the values yet, so no column offers an index. */
static int declare(StoredTable *table, const Fields *declared, sqlite3_stmt *query) {
  bool has_auto_id = false;
  table->column_count = sqlite3_column_count(query);
  table->base.table.open = open_stored;
  for (int i = 0; i < table->column_count; i++) {
    const char *name = sqlite3_column_name(query, i);
    if (!name) return SQLITE_NOMEM;
    has_auto_id |= !sqlite3_stricmp(name, "_auto_id");
    int position = fields_find(declared, name, strlen(name));
    TRY(grid_column_add(&table->base, name, position < 0 ? ANY_TYPE : declared->items[position].type));
    array_last(&table->base.columns)->flags = UNINDEXED;
  }
  if (has_auto_id) return SQLITE_OK;
  return runtime_table_add(&table->base, (Column){"_auto_id", "INTEGER HIDDEN", get_row_id, .flags = ROW_ID});
}

static int keep_query(StoredTable *table, sqlite3_stmt *query) {
  table->query = sqlite3_mprintf("%s", sqlite3_sql(query));
  return table->query ? SQLITE_OK : SQLITE_NOMEM;
}

int stored_table_add(Dialect *dialect, const Definition *definition, sqlite3_stmt *query, bool waits, int64_t *id,
                     Job *job) {
  StoredTable *table = runtime_table_new(sizeof *table, definition->name, destroy_stored);
  if (!table) return SQLITE_NOMEM;
  *id = table->id = ++dialect->last_table_id;
  int rc = declare(table, &definition->columns, query);
  if (!rc) rc = waits ? keep_query(table, query) : fill(table, query, job);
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
    /* Once a column has a range index it keeps that one, since running queries rely on it. */
    bool may_suit = table->query ? column->flags == UNINDEXED : !column->flags && !strcmp(column->type, "INTEGER");
    if (!column->has_range_index && may_suit) {
      column->has_range_index = true;
      column->range_key = before;
    }
    before = !table->query && column->flags & UNINDEXED ? NULL : column;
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
