/* The functions of two profiles, or of two selections, side by side. */
#pragma once

#include "vtab/analysis/diff/comparison.h"
#include "vtab/analysis/report.h"

typedef struct {
  Tally self[SIDES];
  Weight total_period[SIDES];
  const Function *function; /* the new side's, if it has one */
  uint32_t event, module;   /* as matching_number gives them */
} DiffRow;

/* Pairs each function of one side with its counterpart on the other. The pairs do not depend on the selections. */
typedef struct {
  const Comparison *comparison;
  Matching functions;
  Map files[SIDES];    /* the source files that each side has */
  Map promoted[SIDES]; /* each side's functions that were seen only as clones without a source file */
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

/* These give the change in period, and in share, in standard errors. Both are NaN if a side has sums of an unknown
 * number of samples. The second is also NaN if a side has no samples of the event. */
double diff_z_period(const FunctionDiff *diff, const DiffRow *row);
double diff_z_percent(const FunctionDiff *diff, const DiffRow *row);
