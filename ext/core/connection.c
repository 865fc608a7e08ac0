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
  sqlite3_free(connection->stranded_schema);
  sqlite3_free(connection);
}

static void release_host(void *connection) { connection_release(connection); }

int connection_add_module(Connection *connection, const char *name, TableModule module) {
  module.host = connection_retain(connection);
  module.release = release_host;
  return table_module_register(connection->db, name, module);
}
