#include "cli/common/connection.h"

#include <dlfcn.h>
#include <stddef.h>

#include "cli/common/extension.h"
#include "cli/common/fail.h"
#include "cli/common/text.h"

sqlite3 *connection_open(void) {
  const char *path = extension_path();
  /* dlopen is tried first for its message. After a failure SQLite tries again with ".so" added, and reports only that
   * second failure. */
  if (!dlopen(path, RTLD_NOW)) fail("cannot load %s: %s", path, dlerror());
  sqlite3 *db;
  char *error = NULL;
  if (sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL))
    fail("%s", sqlite3_errmsg(db));
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, NULL);
  if (sqlite3_load_extension(db, path, NULL, &error)) fail("cannot load %s: %s", path, error);
  return db;
}

char *connection_attach_sql(const char *path, const char *schema, const char *options) {
  return text_format("SELECT 1 WHERE perf_attach(%Q, %Q, '%q') < 0;", text_equals(path, "-") ? "/dev/stdin" : path,
                     schema, options ? options : "");
}

void connection_attach(sqlite3 *db, const char *path, const char *schema, const char *options) {
  char *sql = connection_attach_sql(path, schema, options);
  if (sqlite3_exec(db, sql, NULL, NULL, NULL)) fail("%s", sqlite3_errmsg(db));
  sqlite3_free(sql);
}
