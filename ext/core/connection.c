#include "ext/core/connection.h"

Connection *connection_new(sqlite3 *db) {
  Connection *connection = sqlite3_malloc(sizeof *connection);
  if (connection) *connection = (Connection){.references = 1, .db = db};
  return connection;
}

Connection *connection_retain(Connection *connection) {
  connection->references++;
  return connection;
}

void connection_release(Connection *connection) {
  if (--connection->references) return;
  if (connection->dialect) connection->free_dialect(connection->dialect);
  array_free(&connection->replaceable);
  array_free(&connection->yielding_tables);
  sqlite3_free(connection->stranded_schema);
  sqlite3_free(connection);
}

bool connection_table_yields(const Connection *connection, const char *name) {
  for (uint32_t i = 0; i < connection->yielding_tables.count; i++) {
    if (!sqlite3_stricmp(connection->yielding_tables.items[i], name))
      return sqlite3_table_column_metadata(connection->db, NULL, name, NULL, NULL, NULL, NULL, NULL, NULL) != SQLITE_OK;
  }
  return false;
}

static void release_host(void *connection) { connection_release(connection); }

int connection_add_module(Connection *connection, const char *name, TableModule module) {
  module.host = connection_retain(connection);
  module.release = release_host;
  return table_module_register(connection->db, name, module);
}
