/* Perfetto's names for tables that each profile has under a name of perfsql's, such as cpu for perf_cpu. Each is an
 * eponymous virtual table, which SQLite finds only after all of the user's tables. */
#pragma once

#include "ext/core/connection.h"

/* Leaves alone any module of such a name that the connection has. */
int short_names_register(Connection *connection);
