/* The extension's entry point, which registers every function and table. The library is linked with -z nodelete, since
 * its VFS outlives the connection that loads it. */
#include <pthread.h>

#include "ext/attach/profile_module.h"
#include "ext/attach/short_names.h"
#include "ext/attach/vfs.h"
#include "ext/features.h"
#include "ext/interval/span_modules.h"
#include "ext/perfetto/dialect.h"
#include "ext/perfetto/library.h"

SQLITE_EXTENSION_INIT1

enum { OLDEST_SQLITE = 3040000 };

/* Sets sqlite3_api on the first load, and tells whether this load has the same SQLite. The pointer is written only
 * once, since other threads may be calling through it. A mutex guards it because even a failed compare-and-swap counts
 * as a write. */
static bool adopt_api(const sqlite3_api_routines *api) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  if (!sqlite3_api) sqlite3_api = api;
  pthread_mutex_unlock(&lock);
  return api == sqlite3_api;
}

/* A second load must not replace the state that attached profiles depend on. */
static bool is_loaded(sqlite3 *db) {
  sqlite3_stmt *statement;
  int rc = sqlite3_prepare_v2(db, "SELECT perfsql_version()", -1, &statement, NULL);
  sqlite3_finalize(statement);
  return rc == SQLITE_OK;
}

/* SQLite finds a schema's calls of direct-only functions when it parses the schema. A schema that was parsed before the
 * functions were registered could therefore call them, so it is parsed again. That is safe only while the connection is
 * idle. */
static void parse_schemas_again(sqlite3 *db) {
  int is_writable = true;
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &is_writable);
  for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(db, statement));) {
    if (sqlite3_stmt_busy(statement)) return;
  }
  if (!is_writable && sqlite3_get_autocommit(db)) sqlite3_exec(db, "PRAGMA writable_schema = RESET", NULL, NULL, NULL);
}

static const Table *const table_functions[] = {
    &stdlib_table,         &dfs_table,         &bfs_table,       &bounded_dfs_table, &dominators_table,
    &tree_partition_table, &tree_totals_table, &intersect_table, &diff_table,        &stream_diff_table,
};

static const SqlFunction *const function_lists[] = {
    attach_functions, counter_functions,  graph_functions,        tree_functions,      partition_functions,
    scan_functions,   interval_functions, perfetto_functions,     profile_functions,   flamegraph_functions,
    pprof_functions,  save_functions,     sample_functions,       symbol_functions,    arg_functions,
    text_functions,   regex_functions,    demangle_functions,     aggregate_functions, layout_functions,
    clock_functions,  export_functions,   chrome_trace_functions,
};

static int register_all(Connection *connection) {
  sqlite3 *db = connection->db;
  TRY(profile_module_register(connection));
  TRY(short_names_register(connection));
  TRY(dialect_register(connection));
  TRY(graph_scans_register(db));
  TRY(span_joins_register(db));
  TRY(time_window_register(db));
  for (size_t i = 0; i < COUNT_OF(table_functions); i++)
    TRY(connection_add_module(connection, table_functions[i]->name, (TableModule){table_functions[i]}));
  for (size_t i = 0; i < COUNT_OF(function_lists); i++) TRY(functions_register(connection, function_lists[i]));
  parse_schemas_again(db);
  job_poll(
      &(Job){db}); /* clears the errors of the trial queries, or sqlite3_open would refuse an automatic extension */
  return vfs_register();
}

int sqlite3_perfsql_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  if (api->libversion_number() < OLDEST_SQLITE) {
    *message =
        api->mprintf("perfsql: this is SQLite %s, and perfsql needs 3.40 or later; upgrade it", api->libversion());
    return SQLITE_ERROR;
  }
  if (!adopt_api(api)) {
    *message = api->mprintf("perfsql: another copy of SQLite in this process has loaded this file; load a copy of it");
    return SQLITE_ERROR;
  }
  if (is_loaded(db)) return SQLITE_OK;
  Connection *connection = connection_new(db);
  if (!connection) return SQLITE_NOMEM;
  int rc = register_all(connection);
  connection_release(connection);
  return rc;
}

int sqlite3_extension_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  return sqlite3_perfsql_init(db, message, api);
}
