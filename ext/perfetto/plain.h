/* Handles plain CREATE and DROP statements for tables and views in a script. Perfetto has only one schema, but SQLite
 * lets a view read only its own, unless the view is in temp. A view that reads a profile or the temp schema is
 * therefore created in temp. */
#pragma once

#include "ext/perfetto/script.h"

/* Takes an expanded statement. Unless it sets *is_done, the statement is still to be run as it is. */
int plain_statement_run(Script *script, Span statement, bool *is_done);
