/* The virtual-table module behind every Table. */
#pragma once

#include "vtab/engine/table.h"

/* What one module name serves: either a table function, or several tables that `find` tells apart. */
typedef struct {
  const Table *function; /* exists in every schema under the module's name; or NULL */
  Dataset dataset;       /* that the function reads */

  /* Sets the table and the dataset of `rows`, both borrowed, from the words of CREATE VIRTUAL TABLE: the module's name,
   * the schema's, the table's, and the module's arguments. Leaves the table NULL if it knows none. */
  int (*find)(Rows *rows, int count, const char *const *words, Job *job);

  /* If set, the module's tables cannot be created, dropped or renamed, and this text says what to do instead. */
  const char *instead_of_creating;

  void *host;                  /* becomes Rows.host */
  void (*release)(void *host); /* called once, even if registering fails; may be NULL */

  /* SQLite cannot drop a table without connecting to it. So if `find` fails for an existing table, this optional
   * function is called in its place, with the error message still in the job. */
  int (*find_stand_in)(Rows *rows, int count, const char *const *words, Job *job);
} TableModule;

int table_module_register(sqlite3 *db, const char *name, TableModule module);
