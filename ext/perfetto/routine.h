/* Runs the functions that CREATE PERFETTO FUNCTION defines. SQLite knows only a function's name. Each query looks the
 * body up in the registry, so SQLite need not be told when a function is replaced or rolled back. */
#pragma once

#include "ext/core/connection.h"
#include "ext/perfetto/definition.h"

/* Makes the name callable. Fails if a function or table from outside the dialect has the name. */
int routine_register(Connection *connection, const Definition *definition, Job *job);

/* Whether a function or table from outside the dialect has the name. */
int routine_is_foreign(Connection *connection, const Definition *definition, bool *is_foreign, Job *job);
