/* SQLite's own CREATE and DROP of tables and views, in a script. SQLite confines a view to its schema, and Perfetto has
 * only one, so what reads a profile or the temp schema goes to temp. */
#pragma once

#include "ext/perfetto/script.h"

/* Takes an expanded statement. Unless it sets *is_done, the statement is still to be run as it is. */
int plain_statement_run(Script *script, Span statement, bool *is_done);
