#include "vtab/import/saved/scan.h"

static int scan_step(Scan *scan) {
  int status = sqlite3_step(scan->statement);
  scan->has_row = status == SQLITE_ROW;
  return scan->has_row || status == SQLITE_DONE ? SQLITE_OK : job_adopt_error(&scan->restorer->job, status);
}

int scan_open(Scan *scan, Restorer *restorer, const char *query) {
  *scan = (Scan){restorer};
  sqlite3_str *text = sqlite3_str_new(NULL);
  for (const char *mark; (mark = strchr(query, '@')); query = mark + 1)
    sqlite3_str_appendf(text, "%.*s\"%w\".", (int)(mark - query), query, restorer->file->schema);
  sqlite3_str_appendall(text, query);
  char *sql = sqlite3_str_finish(text);
  int rc = sql ? job_prepare(&restorer->job, &scan->statement, "%s", sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return rc ? rc : scan_step(scan);
}

int scan_next(Scan *scan) {
  scan->number++;
  return scan->restorer->fault ? scan->restorer->fault : scan_step(scan);
}

void scan_close(Scan *scan) {
  sqlite3_finalize(scan->statement);
  scan->statement = NULL;
}

int scan_all(Restorer *restorer, const char *query, int (*restore)(Scan *row, void *context), void *context) {
  Scan scan;
  int rc = scan_open(&scan, restorer, query);
  while (!rc && scan.has_row && !(rc = restore(&scan, context))) rc = scan_next(&scan);
  scan_close(&scan);
  return rc;
}

int scan_one(Restorer *restorer, const char *query, int64_t *number) {
  Scan scan;
  int rc = scan_open(&scan, restorer, query);
  *number = !rc && scan.has_row ? scan_number(&scan, 0) : 0;
  scan_close(&scan);
  return rc;
}

uint64_t value_bits(sqlite3_value *value) {
  if (sqlite3_value_type(value) != SQLITE_FLOAT) return (uint64_t)sqlite3_value_int64(value);
  double real = sqlite3_value_double(value);
  return real >= 0x1p64 ? UINT64_MAX : real > 0 ? (uint64_t)real : 0;
}

const char *scan_chars(const Scan *row, int column) {
  sqlite3_value *value = scan_value(row, column);
  if (sqlite3_value_type(value) == SQLITE_NULL) return NULL;
  const char *text = (const char *)sqlite3_value_text(value);
  if (!text) row->restorer->fault = SQLITE_NOMEM;
  return text;
}

const char *scan_text(const Scan *row, int column) {
  const char *stored = scan_chars(row, column), *pooled = NULL;
  if (stored && strings_intern(row->restorer->builder->model->strings, stored, SIZE_MAX, &pooled))
    row->restorer->fault = SQLITE_NOMEM;
  return pooled;
}
