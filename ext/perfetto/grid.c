#include "ext/perfetto/grid.h"

/* `wanted` is a column's declared type. */
static int keep_value(Grid *grid, sqlite3_value *value, const char *wanted, Cell *cell) {
  if (*wanted == 'I' || *wanted == 'R') sqlite3_value_numeric_type(value);
  *cell = value_cell(value);
  if (*wanted == 'R' && cell->kind == CELL_INTEGER) *cell = cell_real((double)cell->integer);
  if (*wanted == 'T' && (cell->kind == CELL_INTEGER || cell->kind == CELL_REAL)) {
    const char *text = (const char *)sqlite3_value_text(value);
    *cell = text ? (Cell){CELL_SIZED_TEXT, (uint32_t)strlen(text), .text = text} : cell_no_memory();
  }
  if (cell->kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
  if (cell->kind < CELL_SIZED_TEXT) return SQLITE_OK;
  cell->text = arena_copy(&grid->bytes, cell->text, cell->size);
  return cell->text ? SQLITE_OK : SQLITE_NOMEM;
}

int grid_fill(Grid *grid, sqlite3_stmt *statement, const Column *types, Job *job) {
  grid->columns = items_new_filled((uint64_t)sqlite3_column_count(statement), sizeof *grid->columns, 0);
  if (!grid->columns) return SQLITE_NOMEM;
  grid->column_count = sqlite3_column_count(statement);
  int rc;
  for (; (rc = sqlite3_step(statement)) == SQLITE_ROW; grid->row_count++) {
    if (grid->row_count == NO_ID - 1) {
      return job_fail(job, "the query gives more than %u rows, which is the limit; filter them, or make it a view",
                      NO_ID - 1);
    }
    for (int i = 0; i < grid->column_count; i++) {
      Cell cell;
      TRY(keep_value(grid, sqlite3_column_value(statement, i), types ? types[i].type : "", &cell));
      TRY(chunked_push(&grid->columns[i], cell));
    }
  }
  return rc == SQLITE_DONE ? SQLITE_OK : job_adopt_error(job, rc);
}

void grid_free(Grid *grid) {
  for (int i = 0; i < grid->column_count; i++) chunked_free(&grid->columns[i]);
  sqlite3_free(grid->columns);
  arena_free(&grid->bytes);
}

/* Reads the column numbered `parameter` of the Grid that Rows.items points to. */
static Cell get_grid_cell(const At *at) {
  return *chunked_at(&((const Grid *)at->rows->items)->columns[at->column->parameter], at->row);
}

static const char *const type_names[] = {
    [0] = "", [SQLITE_INTEGER] = "INTEGER", [SQLITE_FLOAT] = "REAL", [SQLITE_TEXT] = "TEXT", [SQLITE_BLOB] = "BLOB"};

int grid_column_type(const Column *column) {
  int type = SQLITE_BLOB;
  while (type && strcmp(column->type, type_names[type]) != 0) type--;
  return type;
}

void grid_column_set_type(Column *column, int type) {
  column->type = type_names[type];
  column->flags = !type || type == SQLITE_BLOB ? UNINDEXED : 0;
}

int grid_column_add(RuntimeTable *table, const char *name, int type) {
  Column column = {name, .get = get_grid_cell, table->columns.count};
  grid_column_set_type(&column, type);
  return runtime_table_add(table, column);
}
