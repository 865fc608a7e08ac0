/* perfsql's state on one connection. Each function and module that is registered there holds a reference. */
#pragma once

#include "vtab/engine/module.h"

typedef struct Connection Connection;

struct Connection {
  uint32_t references;
  sqlite3 *db;
  ARRAY(struct Binding *) replaceable; /* functions that a script may define for itself */
  ARRAY(const char *) yielding_tables; /* eponymous tables whose names a script may take for itself */
  char *stranded_schema;               /* an empty schema that a failed perf_attach could not detach, or NULL */
  unsigned stranded_version;

  /* PerfettoSQL sets these when it is registered. */
  struct Dialect *dialect;
  void (*free_dialect)(struct Dialect *dialect);
  int (*after_detach)(struct Dialect *dialect, const char *binding, Job *job);
};

/* NULL when out of memory; otherwise the caller holds the one reference. */
Connection *connection_new(sqlite3 *db);
Connection *connection_retain(Connection *connection);
void connection_release(Connection *connection);

/* Whether the name refers to one of `yielding_tables`, because the user has no table of that name. */
bool connection_table_yields(const Connection *connection, const char *name);

/* Registers a module whose Rows.host is the connection. */
int connection_add_module(Connection *connection, const char *name, TableModule module);
