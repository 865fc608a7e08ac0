/* CREATE PERFETTO FUNCTION. SQLite knows only the name; each query looks the body up in the registry, so replacing or
 * rolling back a function needs nothing of SQLite. */
#pragma once

#include "ext/core/connection.h"
#include "ext/perfetto/definition.h"

/* Makes the name callable. Fails if something that is not the dialect's has it. */
int routine_register(Connection *connection, const Definition *definition, Job *job);

/* Whether something that is not the dialect's has the name. */
int routine_is_foreign(Connection *connection, const Definition *definition, bool *is_foreign, Job *job);
