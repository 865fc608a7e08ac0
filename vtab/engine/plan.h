/* Chooses how to read a table. A plan is text, which EXPLAIN QUERY PLAN shows: a word for each value that xFilter
 * receives, made of an operator and a number.
 *
 *   a0        argument 0
 *   =2 <2 >2  a comparison of column 2; "l" is <=, "g" is >=, "s" is IS, and "n" is IN with its whole list
 *   x3        column 3 is searched for just this text
 *   k4        the key of column 4's range index; bounds on column 4 then narrow that index
 *   o5        rows are grouped by column 5; "d" groups in descending order; these come last, and have no value
 *
 * Conditions on sorted columns come first, and then the others, from the fewest expected rows to the most. Which of
 * them are used is decided only when the values are known, by the real number of rows. */
#pragma once

#include "vtab/engine/table.h"

enum {
  PLAN_ARGUMENT = 'a',
  PLAN_IN = 'n',
  PLAN_IS = 's',
  PLAN_EXACT = 'x',
  PLAN_RANGE_KEY = 'k',
  PLAN_GROUP = 'o',
  PLAN_GROUP_DESCENDING = 'd'
};

/* The bits of idxNum. */
enum {
  PLAN_BACKWARDS = 1,
  PLAN_ORDERED = 2,        /* SQLite relies on the order, so it may stop early */
  PLAN_BY_RANGE_INDEX = 4, /* the plan uses the range index of its first column */
  PLAN_DISTINCT = 8,       /* one row of each match of a search is enough */
  PLAN_LACKS_ARGUMENT = 16 /* the query names an argument that SQLite does not offer */
};

/* In SQLite's colUsed, this bit stands for all later columns too. */
enum { LAST_BIT_OF_USED_COLUMNS = 63 };

/* `rows` supplies the statistics. It is NULL for a call of a table function, or if the rows are not open yet. */
int plan_choose(sqlite3 *db, const Table *table, Rows *rows, sqlite3_index_info *info);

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

/* The SQLITE_INDEX_CONSTRAINT_ operator of a comparison. IN and a search count as EQ. */
static inline int plan_comparison(char operation) {
  return operation == '<'       ? SQLITE_INDEX_CONSTRAINT_LT
         : operation == 'l'     ? SQLITE_INDEX_CONSTRAINT_LE
         : operation == '>'     ? SQLITE_INDEX_CONSTRAINT_GT
         : operation == 'g'     ? SQLITE_INDEX_CONSTRAINT_GE
         : operation == PLAN_IS ? SQLITE_INDEX_CONSTRAINT_IS
                                : SQLITE_INDEX_CONSTRAINT_EQ;
}

static inline bool plan_is_grouping(char operation) {
  return operation == PLAN_GROUP || operation == PLAN_GROUP_DESCENDING;
}
static inline bool plan_is_lower_bound(char operation) { return operation == '>' || operation == 'g'; }
static inline bool plan_is_upper_bound(char operation) { return operation == '<' || operation == 'l'; }
static inline bool plan_is_bound(char operation) {
  return plan_is_lower_bound(operation) || plan_is_upper_bound(operation);
}
