/* The weighty rows of perf_health, which say why a result may mislead. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* A query that gives each warning as a line that is safe to print. */
char *warnings_sql(const char *schema, bool is_brief);

/* Prints the brief ones on standard error, if that is a terminal. */
void warnings_print(sqlite3 *db, const char *schema);
