/* Prints results on standard output. If that cannot be written, or memory runs out, the command says so and exits 2. */
#pragma once

#include <sqlite3.h>

#include "cli/common/words.h"

typedef enum { DISPLAY_TABLE, DISPLAY_CSV, DISPLAY_JSON } DisplayFormat;

/* Prints all of the statement's rows and returns their number. If the statement fails it returns -1, and sqlite3_errmsg
 * says why. A table formats each column according to its name (see cells.c), and prints nothing if there are no
 * rows. `clocks` has the labels of the events whose periods are nanoseconds. */
int display_rows(sqlite3_stmt *statement, DisplayFormat format, const Words *clocks);

/* Flushes standard output, and checks that all of it was written. */
void display_flush(void);
