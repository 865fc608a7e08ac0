/* The printers behind display_rows, one for each format. Each returns what display_rows does. */
#pragma once

#include <sqlite3.h>

#include "cli/common/words.h"

int csv_print(sqlite3_stmt *statement);
int json_print(sqlite3_stmt *statement);
int table_print(sqlite3_stmt *statement, const Words *clocks);
