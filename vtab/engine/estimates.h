/* How many rows a query's conditions leave, and what it costs to find them. SQLite orders a join by these. */
#pragma once

#include "vtab/engine/rows.h"

/* sqlite3_vtab_in works only for the first 32 conditions. */
enum { MOST_TERMS = 32 };

/* A usable condition on a column. */
typedef struct {
  int constraint;
  char operation; /* as in a plan */
  const Column *column;
  sqlite3_value *literal; /* NULL if the value is known only later, as in a join */
  double rows;            /* how many rows this condition alone leaves */
} Term;

/* `rows` may be NULL, and `count` is the table's number of rows or a guess at it. Sets term->rows. */
int estimate_term(Rows *rows, double count, Term *term);

typedef struct {
  double rows, cost;
} Estimate;

Estimate estimate_plan(double count, const Term *terms, int term_count);

/* The cost of a table function with arguments. */
double estimate_call(double count, int term_count);
