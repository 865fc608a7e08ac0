/* Chooses how to read a table. A plan is text, which EXPLAIN QUERY PLAN shows: a word for each value that xFilter
 * receives, made of an operator and a number.
 *
 *   a0        argument 0
 *   =2 <2 >2  a bound on the sorted column 2; "l" is <= and "g" is >=
 *   i3        column 3 is looked up in its index
 *   k4        the key of column 4's range index; bounds on column 4 then narrow that index
 *   o5        rows are grouped by column 5; such words come last, and have no value
 *
 * idxNum is PLAN_BACKWARDS or 0. */
#pragma once

#include "vtab/engine/table.h"

enum { PLAN_BACKWARDS = 1, PLAN_ARGUMENT = 'a', PLAN_LOOKUP = 'i', PLAN_RANGE_KEY = 'k', PLAN_GROUP = 'o' };

/* `row_count` is the best guess. */
int plan_choose(const Table *table, double row_count, sqlite3_index_info *info);

typedef struct {
  char operation;
  int number;
} PlanStep;

/* Reads the next word; false at the end. */
static inline bool plan_next(const char **plan, PlanStep *step) {
  const char *at = *plan;
  if (!at || !*at) return false;
  *step = (PlanStep){*at++, 0};
  while (*at != ' ') step->number = step->number * 10 + (*at++ - '0');
  *plan = at + 1;
  return true;
}

/* The SQLITE_INDEX_CONSTRAINT_ operator of a bound. */
int plan_comparison(char operation);
