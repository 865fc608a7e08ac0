/* Each of these works as display_rows does. */
#pragma once

#include <sqlite3.h>

int csv_print(sqlite3_stmt *statement);
int json_print(sqlite3_stmt *statement);
int table_print(sqlite3_stmt *statement);
