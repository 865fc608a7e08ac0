#include "ext/save/select_list.h"

#include "vtab/engine/rows.h"

/* CELL_TEXT outlives the scan, so two such texts are known to be equal if their pointers are. */
static bool cells_are_same(Cell a, Cell b) {
  return a.kind == b.kind && (a.kind == CELL_NULL || (a.kind == CELL_INTEGER && a.integer == b.integer) ||
                              (a.kind == CELL_TEXT && a.text == b.text));
}

/* Counts the leading rows whose cell equals `first`. */
static int count_alike(Rows *rows, const Column *column, Cell first, uint32_t *count, const Job *job) {
  for (*count = 0; *count < rows->count && cells_are_same(rows_cell(rows, column, *count), first); ++*count)
    TRY(job_poll_at(job, *count));
  return SQLITE_OK;
}

int select_list_append(sqlite3_str *list, Rows *rows, const Column *column, const Job *job) {
  Cell first = rows->count ? rows_cell(rows, column, 0) : cell_null();
  uint32_t alike;
  TRY(count_alike(rows, column, first, &alike, job));
  if (column_is_row_id(column)) {
    sqlite3_str_appendall(list, ", rowid");
  } else if (alike < rows->count) {
    sqlite3_str_appendf(list, ", \"%w\"", column->name);
  } else if (first.kind == CELL_INTEGER) {
    sqlite3_str_appendf(list, ", %" PRId64, first.integer);
  } else {
    sqlite3_str_appendf(list, ", %Q", first.kind == CELL_TEXT ? first.text : NULL);
  }
  return sqlite3_str_errcode(list);
}
