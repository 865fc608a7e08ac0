/* What the programs that embed SQLite for the tests share. */
#pragma once

#include <dirent.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool condition, const char *what, const char *sql) {
  if (condition) return;
  (void)fprintf(stderr, "%s: %s\n", what, sql);
  exit(1);
}

static inline sqlite3 *connect(const char *extension) {
  sqlite3 *db;
  require(!sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL) &&
              !sqlite3_enable_load_extension(db, true) && !sqlite3_load_extension(db, extension, NULL, NULL),
          "cannot load", extension);
  return db;
}

static inline int count_entries(const char *path) {
  DIR *folder = opendir(path);
  int count = 0;
  while (folder && readdir(folder)) count++;
  if (folder) closedir(folder);
  return count;
}

static inline int count_descriptors_and_files(void) { return count_entries("/proc/self/fd") + count_entries("."); }

static inline int digest_row(sqlite3_stmt *row, uint64_t *digest) {
  for (int i = 0; i < sqlite3_column_count(row); i++) {
    const unsigned char *at =
        sqlite3_column_type(row, i) == SQLITE_NULL ? (const unsigned char *)"NULL" : sqlite3_column_text(row, i);
    if (!at) return SQLITE_NOMEM;
    for (; *at; at++) *digest = *digest * 1099511628211U + *at;
    *digest = *digest * 31 + 1;
  }
  return SQLITE_OK;
}

/* Runs SQL, and hashes all its rows into *digest. */
static inline int digest_rows(sqlite3 *db, const char *sql, uint64_t *digest) {
  int rc = SQLITE_OK;
  *digest = 0;
  for (sqlite3_stmt *statement; !rc && *sql && !(rc = sqlite3_prepare_v2(db, sql, -1, &statement, &sql));) {
    while (!rc && statement && sqlite3_step(statement) == SQLITE_ROW) rc = digest_row(statement, digest);
    int outcome = sqlite3_finalize(statement);
    if (!rc) rc = outcome;
  }
  return rc;
}
