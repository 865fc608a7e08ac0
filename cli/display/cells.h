/* Reads a result into cells of text. A column's name decides its Kind, and so how its values are written. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "cli/common/words.h"

typedef enum {
  KIND_PLAIN,
  KIND_IDENTIFIER,
  KIND_PERCENT,
  KIND_DURATION,
  KIND_TIMESTAMP,
  KIND_PERIOD, /* A duration if the row's event is a clock. */
  KIND_VALUE,  /* A duration if the row's unit is ns. */
  KIND_ADDRESS,
  KIND_FUNCTION,
  KIND_MODULE,
  KIND_TREE,
  KIND_CODE,
  KIND_PROSE,
} Kind;

typedef struct {
  char *name;
  Kind kind;
  bool is_change;
} Column;

typedef struct {
  char *text; /* NULL for SQL's NULL. It has no control characters. */
  double number;
  bool is_number;
} Cell;

typedef struct {
  Column *columns;
  Cell *cells;
  int column_count;
  int row_count;
  const Words *clocks; /* The labels of the events whose periods are nanoseconds. */
} Result;

/* Returns false if the statement failed. Free the result in either case. */
bool result_read(Result *result, sqlite3_stmt *statement, const Words *clocks);
void result_free(Result *result);

/* Returns the index of the column with this name, or -1. */
int result_column(const Result *result, const char *name);

static inline Cell *result_row(const Result *result, int row) {
  return result->cells + (sqlite3_int64)row * result->column_count;
}
