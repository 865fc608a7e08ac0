/* The functions of two profiles, or of two selections, side by side. */
#pragma once

#include "vtab/analysis/diff/comparison.h"
#include "vtab/analysis/report.h"

typedef struct {
  Tally self[SIDES];
  Weight total_period[SIDES];
  const Function *function; /* the new side's, if it has one */
  uint32_t event, module;   /* matching numbers */
} DiffRow;

/* Which function of one side is which of the other. That holds for any selections. */
typedef struct {
  const Comparison *comparison;
  Matching functions;
  Map files[SIDES];    /* the source files that each side has */
  Map promoted[SIDES]; /* its functions that are only clones without a file */
} FunctionPairs;

/* The caller zeroes the pairs, and frees them whatever happens. */
int function_pairs_build(FunctionPairs *pairs, const Comparison *comparison);
void function_pairs_free(FunctionPairs *pairs);

typedef struct {
  const Comparison *comparison;
  const FunctionPairs *pairs;
  StackTallies tallies[SIDES];
  Map row_by_key;
  ARRAY(DiffRow) rows;
} FunctionDiff;

/* A NULL selection is all samples. The caller zeroes the diff, and frees it whatever happens. */
int function_diff_build(FunctionDiff *diff, const FunctionPairs *pairs, Selection *const selections[SIDES], Job *job);
void function_diff_free(FunctionDiff *diff);

static inline Weight delta_period(const DiffRow *row) { return row->self[NEW].period - row->self[OLD].period; }

/* The row's share of its event on that side. */
double diff_percent(const FunctionDiff *diff, const DiffRow *row, Side side);

/* How many standard errors the period changed by, and the share. Both are NaN for sums of an unknown number of
 * samples, and the second also if a side has none. */
double diff_z_period(const FunctionDiff *diff, const DiffRow *row);
double diff_z_percent(const FunctionDiff *diff, const DiffRow *row);
