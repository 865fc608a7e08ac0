/* The keys under which indexes keep values. Two values that SQLite could find equal, under any affinity and any of its
 * built-in collations, have the same key. Unequal values may share a key too, so SQLite still checks each row. */
#pragma once

#include "vtab/engine/table.h"

uint64_t cell_key(Cell cell);

/* Sets *key for the column's cells that may equal the value. *has_key is false if only a scan can tell. */
int value_key(const Column *column, sqlite3_value *value, uint64_t *key, bool *has_key);

/* The value as a numeric column sees it. NULL gives NaN, and text or a blob that is no number gives infinity, since it
 * sorts after every number. */
long double value_number(sqlite3_value *value);

/* These round down, and keep the order of the values. The cell is not NULL, and the number not NaN. */
int64_t number_floor(long double number);
int64_t cell_floor(Cell cell);
