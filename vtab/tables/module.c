#include "vtab/tables/module.h"

#include <stdlib.h>

#include "vtab/tables/catalog.h"
#include "vtab/tables/cursor.h"
#include "vtab/tables/plan.h"
#include "vtab/tables/rows.h"

typedef struct {
  TableHost *host;
  const Table *function; /* NULL for the other two modules */
  bool is_stored;
} Registration;

static int declare(sqlite3 *db, const Table *table, Job *job) {
  sqlite3_str *text = sqlite3_str_new(db);
  for (const Column *column = table->columns; column->name; column++) {
    sqlite3_str_appendf(text, "%s\"%w\" %s", column == table->columns ? "CREATE TABLE x(" : ",", column->name,
                        column->type);
  }
  for (const char *const *argument = table->arguments; *argument; argument++) {
    sqlite3_str_appendf(text, ",\"%w\" HIDDEN", *argument);
  }
  sqlite3_str_appendall(text, ")");
  char *sql = sqlite3_str_finish(text);
  int rc = sql ? job_adopt_error(job, sqlite3_declare_vtab(db, sql)) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return rc;
}

/* `words` are the module's name, the schema's, the table's, and the module's arguments. */
static int find_table(const Registration *registration, int count, const char *const *words, Rows *rows, Job *job) {
  TableHost *host = registration->host;
  *rows = (Rows){registration->function, host->profile, host};
  if (rows->table) return SQLITE_OK;
  if (!registration->is_stored) {
    TRY(host->find_profile(host, words[1], &rows->profile, job));
    rows->table = catalog_find(words[2]);
  } else if (count == 4 && !strcmp(words[1], "temp")) {
    rows->table = host->find_stored_table(host, strtoll(words[3], NULL, 10));
  }
  return rows->table ? SQLITE_OK : job_fail(job, "the table '%s' was not made by perfsql on this connection", words[2]);
}

static int connect_table(const Registration *registration, int count, const char *const *words, sqlite3_vtab **out,
                         Job *job) {
  Rows rows;
  TRY(find_table(registration, count, words, &rows, job));
  table_retain(rows.table);
  int rc = rows.table->declare ? rows.table->declare(rows.profile, &rows.table, job) : SQLITE_OK;
  if (!rc) rc = declare(job->db, rows.table, job);
  if (!rc)
    rc = sqlite3_vtab_config(job->db, rows.table->is_direct_only ? SQLITE_VTAB_DIRECTONLY : SQLITE_VTAB_INNOCUOUS);
  VirtualTable *table = rc ? NULL : sqlite3_malloc(sizeof *table);
  if (!table) {
    table_release(rows.table);
    return rc ? rc : SQLITE_NOMEM;
  }
  *table = (VirtualTable){.db = job->db, .column_count = table_column_count(rows.table), .rows = rows};
  if (rows.profile) profile_retain(rows.profile);
  *out = &table->base;
  return SQLITE_OK;
}

static int table_connect(sqlite3 *db, void *registration, int argc, const char *const *argv, sqlite3_vtab **out,
                         char **message) {
  Job job = {db};
  int rc = connect_table(registration, argc, argv, out, &job);
  *message = job.message;
  return rc;
}

/* Not table_connect itself, which would make the module a table under its own name. */
static int table_create(sqlite3 *db, void *registration, int argc, const char *const *argv, sqlite3_vtab **out,
                        char **message) {
  return table_connect(db, registration, argc, argv, out, message);
}

static int table_refuse_creation(sqlite3 *db, void *registration, int argc, const char *const *argv, sqlite3_vtab **out,
                                 char **message) {
  (void)db, (void)registration, (void)argc, (void)argv, (void)out;
  *message = sqlite3_mprintf("perfsql: a profile's tables are not created one by one; call perf_attach('perf.data')");
  return SQLITE_ERROR;
}

static int table_refuse_drop(sqlite3_vtab *base) {
  (void)base;
  return SQLITE_READONLY;
}

static int table_refuse_rename(sqlite3_vtab *base, const char *name) {
  (void)name;
  return table_refuse_drop(base);
}

static int table_disconnect(sqlite3_vtab *base) {
  VirtualTable *table = (VirtualTable *)base;
  TableHost *host = table->rows.host;
  rows_close(&table->rows);
  if (table->rows.profile) host->table_closed(host);
  table_release(table->rows.table);
  profile_release(table->rows.profile);
  sqlite3_free(table);
  return SQLITE_OK;
}

static int table_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
  const VirtualTable *table = (VirtualTable *)base;
  return plan_choose(table->rows.table, table->is_open ? table->rows.count : table->rows.table->typical_rows, info);
}

#define SHARED_METHODS                                                                                              \
  .xConnect = table_connect, .xBestIndex = table_best_index, .xDisconnect = table_disconnect, .xOpen = cursor_open, \
  .xClose = cursor_close, .xFilter = cursor_filter, .xNext = cursor_next, .xEof = cursor_eof,                       \
  .xColumn = cursor_column, .xRowid = cursor_rowid

static const sqlite3_module profile_module = {SHARED_METHODS, .xCreate = table_refuse_creation,
                                              .xDestroy = table_refuse_drop, .xRename = table_refuse_rename};
static const sqlite3_module stored_module = {SHARED_METHODS, .xCreate = table_create, .xDestroy = table_disconnect};
static const sqlite3_module function_module = {SHARED_METHODS}; /* without xCreate, it exists under its own name */

static void registration_free(void *pointer) {
  Registration *registration = pointer;
  table_release(registration->function);
  registration->host->release(registration->host);
  sqlite3_free(registration);
}

static int module_register(sqlite3 *db, const char *name, const sqlite3_module *module, Registration registration) {
  Registration *kept = sqlite3_malloc(sizeof *kept);
  if (!kept) {
    registration.host->release(registration.host);
    return SQLITE_NOMEM;
  }
  *kept = registration;
  table_retain(kept->function);
  return sqlite3_create_module_v2(db, name, module, kept, registration_free);
}

int profile_module_register(sqlite3 *db, TableHost *host) {
  return module_register(db, PROFILE_MODULE_NAME, &profile_module, (Registration){host});
}

int stored_module_register(sqlite3 *db, TableHost *host) {
  return module_register(db, STORED_MODULE_NAME, &stored_module, (Registration){host, .is_stored = true});
}

int table_function_register(sqlite3 *db, const char *name, const Table *table, TableHost *host) {
  return module_register(db, name, &function_module, (Registration){host, table});
}
