/* Prints results on standard output. If that cannot be written, or memory runs out, the command says so and exits 2. */
#pragma once

#include <sqlite3.h>

typedef enum { DISPLAY_TABLE, DISPLAY_CSV, DISPLAY_JSON } DisplayFormat;

/* Runs the statement to its end, and returns the number of rows, or -1 if it failed; sqlite3_errmsg then says why.
 * A table presents each column by its name, as cells.c lists, and prints nothing if there are no rows. */
int display_rows(sqlite3_stmt *statement, DisplayFormat format);

/* Flushes standard output, and checks that all of it was written. */
void display_flush(void);
