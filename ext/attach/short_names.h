/* Perfetto's names for tables that each profile has under a name of perfsql's, such as cpu for perf_cpu. Each is an
 * eponymous virtual table, which SQLite finds only after all of the user's tables. */
#pragma once

#include "ext/core/connection.h"

/* Skips each name under which the connection already has a module. */
int short_names_register(Connection *connection);
