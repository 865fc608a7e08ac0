/* A query's result held in memory. */
#pragma once

#include "vtab/engine/runtime_table.h"

typedef CHUNKED(Cell) Cells;

/* Zero-initialise to start empty. */
typedef struct {
  int column_count;
  uint32_t row_count;
  Cells *columns;
  Arena bytes;
} Grid;

/* Runs the statement to its end. With `types`, each value is converted as a table column of that type would. */
int grid_fill(Grid *grid, sqlite3_stmt *statement, const Column *types, Job *job);
void grid_free(Grid *grid);

/* Adds a column that reads the same column of the Grid in Rows.items. `type` is SQLITE_INTEGER and so on, or 0 for any.
 */
int grid_column_add(RuntimeTable *table, const char *name, int type);
int grid_column_type(const Column *column);
void grid_column_set_type(Column *column, int type);
