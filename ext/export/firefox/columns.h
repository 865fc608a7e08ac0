/* The tables of a Firefox profile. In the file a table is an object with an array for each column, so each column is
 * built here as the JSON text of its array. */
#pragma once

#include "ext/export/json.h"
#include "vtab/base/job.h"

enum { MAX_COLUMNS = 6 };

/* Zero-initialise to start empty. */
typedef struct {
  Buffer columns[MAX_COLUMNS];
  uint32_t length;
} Columns;

/* Counts the bytes and rows of all tables of a file together. */
typedef struct {
  Job *job;
  uint64_t size, rows;
} Budget;

/* Appends a row. It also polls for an interrupt, and fails once the tables together are too large to return. */
int columns_add_row(Columns *table, const JsonValue *row, size_t count, Budget *budget);
#define columns_add(table, budget, ...) \
  columns_add_row(table, (const JsonValue[]){__VA_ARGS__}, COUNT_OF(((const JsonValue[]){__VA_ARGS__})), budget)

/* Writes the members of the table's object. `layout` names the columns in order. A member of `layout` that has a value
 * is a constant column, which was not part of the rows that were added. */
int columns_put(const Columns *table, const JsonMember *layout, Buffer *out, Job *job);

/* Writes a table of one column as an array. */
int columns_put_array(const Columns *table, Buffer *out);

void columns_free(Columns *table);
