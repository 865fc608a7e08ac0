#include "vtab/import/saved/format.h"

#include "vtab/base/file.h"

enum { APPLICATION_ID_AT = 68 };

static bool starts_as_saved(const uint8_t start[INPUT_START_SIZE]) {
  return text_starts_with((const char *)start, "SQLite format 3") && !memcmp(start + APPLICATION_ID_AT, "perf", 4);
}

/* SQLite opens a file by its name, which the copy of a stream lacks. */
bool input_is_saved(const Input *input) {
  return !input->is_copy && !input->is_directory && starts_as_saved(input->start);
}

bool file_is_saved(const char *path) {
  uint8_t start[INPUT_START_SIZE];
  int fd = file_open_regular(path);
  bool is_whole = fd >= 0 && file_read_at(fd, start, sizeof start, 0) == sizeof start;
  file_close(&fd);
  return is_whole && starts_as_saved(start);
}

bool schema_has_column(sqlite3 *db, const char *schema, const char *table, const char *column) {
  return sqlite3_table_column_metadata(db, schema, table, column, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

bool schema_is_saved(sqlite3 *db, const char *schema) { return schema_has_column(db, schema, "_step", "in_stream"); }
