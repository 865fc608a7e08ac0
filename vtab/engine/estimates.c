#include "vtab/engine/estimates.h"

#include "vtab/engine/indexes.h"
#include "vtab/engine/keys.h"
#include "vtab/engine/plan.h"

/* Guesses for a table that is not loaded yet. A guess that is too low makes a quadratic join look cheap, while one that
 * is too high only costs a scan. */
enum { COMMON_VALUES = 4, OTHER_VALUES = 100, ROWS_PER_SORTED_KEY = 5, VALUES_IN_LIST = 8, BOUND_DIVISOR = 3 };

/* The rows between two bounds that come from an outer loop. */
enum { ROWS_IN_WINDOW = 2, ROWS_IN_UNSORTED_WINDOW = 4 };

/* SQLite rounds low costs, and drops a plan that uses an extra condition unless it is clearly cheaper. So costs are
 * scaled up, and each condition earns a discount. */
enum { ROW_COST = 4 };
#define TERM_DISCOUNT 0.8

static double guess_rows_per_key(const Column *column, double count) {
  return column->rows_per_key     ? column->rows_per_key
         : column->flags & COMMON ? count / COMMON_VALUES
         : column->flags & SORTED ? ROWS_PER_SORTED_KEY
                                  : MAX(count / OTHER_VALUES, ROWS_PER_SORTED_KEY);
}

/* Estimates the rows for each key from the chance that two sampled rows are equal, which weighs common values as a join
 * does. In a sorted column equal rows are neighbours, so the sample misses them and a guess is used. */
static double sampled_rows_per_key(const KeySample *sample, const Column *column, double count) {
  double equal_pairs = 0;
  for (uint32_t i = 1, run = 0; i < sample->count; i++)
    equal_pairs += run = sample->keys[i].key == sample->keys[i - 1].key ? run + 1 : 0;
  if (equal_pairs > 0) return 1 + 2 * equal_pairs / sample->count / (sample->rows - 1) * (count - 1);
  return column->flags & SORTED && sample->rows < count ? guess_rows_per_key(column, count) : 1;
}

static int estimate_equality(Rows *rows, double count, Term *term) {
  const KeySample *sample;
  uint64_t key;
  bool has_key = false;
  TRY(key_sample_get(rows, term->column, &sample));
  term->rows = sampled_rows_per_key(sample, term->column, count);
  if (term->literal) TRY(value_key(term->column, term->literal, &key, &has_key));
  if (!has_key || !sample->rows) return SQLITE_OK;
  uint32_t hits = 0;
  for (uint32_t i = keyed_count_below(sample->keys, sample->count, key);
       i < sample->count && sample->keys[i].key == key; i++)
    hits++;
  if (sqlite3_value_type(term->literal) == SQLITE_NULL) hits = sample->rows - sample->count;
  term->rows = hits ? hits * count / sample->rows : MIN(term->rows, count / sample->rows);
  return SQLITE_OK;
}

int estimate_term(Rows *rows, double count, Term *term) {
  const Column *column = term->column;
  bool is_readable = rows && (!column->needs || rows->dataset.kind->is_ready(rows->dataset.data, column->needs));
  if (is_readable && term->literal && column->flags & SORTED) {
    RowRange range = {.end = rows->count};
    rows_narrow(rows, column, plan_comparison(term->operation), term->literal, &range);
    term->rows = range_size(range);
  } else if (plan_is_bound(term->operation)) {
    term->rows = count / BOUND_DIVISOR;
  } else if (column_is_row_id(column)) {
    term->rows = 1;
  } else if (is_readable) {
    TRY(estimate_equality(rows, count, term));
  } else {
    term->rows = guess_rows_per_key(column, count);
  }
  term->rows = MIN(term->rows * (term->operation == PLAN_IN ? VALUES_IN_LIST : 1), count);
  return SQLITE_OK;
}

/* Two bounds make a window if they are on one column, or on the start and the end of intervals. Returns the rows
 * expected in the window, or 0 if they make none. */
static double rows_in_window(const Term *lower, const Term *upper) {
  if (!plan_is_lower_bound(lower->operation) || !plan_is_upper_bound(upper->operation) || lower->literal ||
      upper->literal)
    return 0;
  bool is_sorted = upper->column->flags & SORTED;
  return is_sorted && lower->column->flags & SORTED    ? ROWS_IN_WINDOW
         : is_sorted || lower->column == upper->column ? ROWS_IN_UNSORTED_WINDOW
                                                       : 0;
}

Estimate estimate_plan(double count, const Term *terms, int term_count) {
  double keyed = count, in_bounds = count, window = INFINITY;
  int bounds = 0;
  for (const Term *term = terms; term < terms + term_count; term++) {
    if (!plan_is_bound(term->operation)) {
      keyed = MIN(keyed, term->rows);
    } else if (term->column->flags & SORTED) {
      /* A second literal cuts off the other end. */
      in_bounds = term->literal && bounds++ ? MAX(in_bounds + term->rows - count, 1) : MIN(in_bounds, term->rows);
    }
    for (const Term *other = terms; other < terms + term_count; other++) {
      if (rows_in_window(term, other) > 0) window = MIN(window, rows_in_window(term, other));
    }
  }
  double visited = keyed * in_bounds / MAX(count, 1), discount = pow(TERM_DISCOUNT, term_count);
  /* A window is usually the narrow inner loop of a join, but may be a wide one between two parameters. So its cost is
   * low, while its number of rows is high enough that SQLite puts no scan inside it. */
  double rows = isinf(window) ? visited : MIN(visited, sqrt(keyed));
  return (Estimate){MAX(rows, 1), ROW_COST * (MIN(visited, window) + 1) * discount};
}

/* On the inner side of a join the arguments are copied and compared for every outer row, so a high cost makes SQLite
 * put the call in the outer loop where it can. No condition may halve the cost, or SQLite would run each side of an OR
 * separately, and then lose the rows of a call that has a NULL argument. */
double estimate_call(double count, int term_count) {
  enum { CALL_COST = 4000 };
  return (CALL_COST + ROW_COST * count) * pow(TERM_DISCOUNT, term_count);
}
