/* Turns the most important rows of perf_health into warnings that say why a result may mislead. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Gives a query whose column `line` has one warning in each row, with control characters escaped. */
char *warnings_sql(const char *schema, bool is_brief);

/* Prints the warnings in their brief form on standard error, if that is a terminal. */
void warnings_print(sqlite3 *db, const char *schema);
