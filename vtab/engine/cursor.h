/* The half of the virtual-table module that carries out a plan and gives its rows. */
#pragma once

#include "vtab/engine/table.h"

typedef struct {
  sqlite3_vtab base;
  sqlite3 *db;
  int column_count;
  bool is_open;
  Rows rows;                  /* the rows without arguments; they hold a reference to the dataset */
  struct Cursor *just_opened; /* the newest cursor, until the table is used in any other way; or NULL */
} VirtualTable;

/* Opens the rows that the table has without arguments, unless they are open. */
int table_open_rows(VirtualTable *table, Job *job);

int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out);
int cursor_close(sqlite3_vtab_cursor *base);
int cursor_filter(sqlite3_vtab_cursor *base, int plan_bits, const char *plan, int argc, sqlite3_value **argv);
int cursor_next(sqlite3_vtab_cursor *base);
int cursor_eof(sqlite3_vtab_cursor *base);
int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);
int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number);
