/* The cheapest SQL that reads a table's column. Asking for a cell costs SQLite several times what a literal does. */
#pragma once

#include "vtab/engine/table.h"

/* Appends ", " and an expression for the column, whose needs must be prepared. */
int select_list_append(sqlite3_str *list, Rows *rows, const Column *column, const Job *job);
