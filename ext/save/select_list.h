/* Gives the cheapest SQL that reads a table's column: a literal if all rows have the same value. Asking a virtual table
 * for a cell costs SQLite several times as much as a literal. */
#pragma once

#include "vtab/engine/table.h"

/* Appends ", " and an expression for the column, whose needs must be prepared. */
int select_list_append(sqlite3_str *list, Rows *rows, const Column *column, const Job *job);
