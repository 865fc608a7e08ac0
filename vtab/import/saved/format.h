/* Recognizes a file that perf_save wrote. ext/save/format.sql defines what is in it. */
#pragma once

#include "vtab/import/input.h"

enum { SAVED_APPLICATION_ID = 0x70657266 /* "perf" */, SAVED_FORMAT = 2 };

bool input_is_saved(const Input *input);
bool file_is_saved(const char *path);

/* Runs no statement, so it takes no lock on a database of the user's. */
bool schema_is_saved(sqlite3 *db, const char *schema);

bool schema_has_column(sqlite3 *db, const char *schema, const char *table, const char *column);
