/* The virtual-table module behind every Table. */
#pragma once

#include "vtab/tables/table.h"

#define PROFILE_MODULE_NAME "perfsql"
#define STORED_MODULE_NAME "perfetto_table"

/* What the module needs from the connection that it is registered on. Embed it in a larger struct. */
typedef struct TableHost TableHost;
struct TableHost {
  /* The profile attached as this schema, borrowed. */
  int (*find_profile)(TableHost *host, const char *schema, Profile **profile, Job *job);
  /* The table that the stored module's argument names, borrowed; or NULL. */
  const Table *(*find_stored_table)(TableHost *host, int64_t id);
  /* One of a profile's tables was closed, perhaps by DETACH. */
  void (*table_closed)(TableHost *host);
  /* Each registration holds a reference, which the caller has added. */
  void (*release)(TableHost *host);
  Profile *profile; /* that its table functions read; usually NULL */
};

/* Serves the tables of attached profiles. */
int profile_module_register(sqlite3 *db, TableHost *host);

/* Serves temp tables whose rows the host keeps. */
int stored_module_register(sqlite3 *db, TableHost *host);

/* Makes a table-valued function that belongs to no schema. */
int table_function_register(sqlite3 *db, const char *name, const Table *table, TableHost *host);
