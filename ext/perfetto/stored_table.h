/* CREATE PERFETTO TABLE: rows kept in memory behind a virtual table. That makes them read-only, indexed on demand and
 * replaceable while other queries run, none of which an ordinary table is. */
#pragma once

#include "ext/perfetto/definition.h"
#include "ext/perfetto/dialect.h"
#include "ext/perfetto/grid.h"

typedef struct StoredTable {
  RuntimeTable base;
  int64_t id;
  int column_count; /* of its query */
  Grid grid;

  /* These fields serve a table that is filled only when it is first read. `query` is NULL once it is filled. */
  char *query;
  bool is_filling;
  int planning_failure; /* the result of a failed fill by the planner, which cannot report errors */
} StoredTable;

/* Runs the query and keeps its rows under a new id. If it `waits`, the query runs when the table is first read. */
int stored_table_add(Dialect *dialect, const Definition *definition, sqlite3_stmt *query, bool waits, int64_t *id,
                     Job *job);

/* Borrowed; NULL if there is none. */
StoredTable *stored_table_find(const Dialect *dialect, int64_t id);

/* Lets ranges on these columns use an index, each within equal values of the one before. */
int stored_table_index(StoredTable *table, const Fields *columns, Job *job);

/* Frees the tables that nothing refers to, unless a rollback could still bring them back. */
int stored_tables_collect(Dialect *dialect, Job *job);
