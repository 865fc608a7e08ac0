/* The tables of a Firefox profile. Each is an object with an array for each column, and grows here as the text of those
 * arrays. */
#pragma once

#include "ext/export/json.h"
#include "vtab/base/job.h"

enum { MAX_COLUMNS = 6 };

/* Zero-initialise to start empty. */
typedef struct {
  Buffer columns[MAX_COLUMNS];
  uint32_t length;
} Columns;

/* What all tables of a file share. */
typedef struct {
  Job *job;
  uint64_t size, rows;
} Budget;

/* Also polls for an interrupt, and fails once the tables together are too large to return. */
int columns_add_row(Columns *table, const JsonValue *row, size_t count, Budget *budget);
#define columns_add(table, budget, ...) \
  columns_add_row(table, (const JsonValue[]){__VA_ARGS__}, COUNT_OF(((const JsonValue[]){__VA_ARGS__})), budget)

/* Writes the members of the table's object. `layout` names its columns in order. One that is given a value there has
 * that value in every row, and was not part of the rows that were added. */
int columns_put(const Columns *table, const JsonMember *layout, Buffer *out, Job *job);

/* Writes a table of one column as an array. */
int columns_put_array(const Columns *table, Buffer *out);

void columns_free(Columns *table);
