/* Opens a database in memory with the extension loaded, and attaches profiles to it. Any error ends the command. */
#pragma once

#include <sqlite3.h>

sqlite3 *connection_open(void);

/* The path "-" is standard input. The options come from profile_options.h, and may be NULL. */
void connection_attach(sqlite3 *db, const char *path, const char *schema, const char *options);

/* Gives the statement that connection_attach runs, which returns no row. */
char *connection_attach_sql(const char *path, const char *schema, const char *options);
