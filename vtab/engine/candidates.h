/* The candidates are the rows that a cursor will visit. They are given a stretch at a time, so that a query that stops
 * early does not pay for the rest. */
#pragma once

#include "vtab/engine/peaks.h"

enum { MOST_LEAPS = 4 };

/* Lets a scan skip each block of rows whose peak is below `height`, since it cannot hold a match. */
typedef struct {
  const Peaks *peaks;
  int64_t height;
} Leap;

typedef ARRAY(RowRange) RowRanges;

/* Zero-initialise. The rows come from the first of `search`, `merged` and `range` that is set. */
typedef struct {
  Rows *rows;
  bool backwards;
  RowRange range;
  KeyedColumn own; /* the list behind `range`, unless that belongs to an index */
  Leap leaps[MOST_LEAPS];
  int leap_count;

  RowRanges merged; /* the ranges of an IN list's values; none is empty, and they may overlap */
  bool is_heap;
  uint32_t last_row; /* the last row given from `merged`, so that none is given twice */

  const TextSearch *search; /* if set, `range` lists the search's matches instead of rows */
  uint32_t rows_of_match;   /* the most rows to give for each match */
  KeyedColumn expanded;
} Candidates;

/* Starts afresh with all the rows. */
void candidates_reset(Candidates *candidates, Rows *rows, bool backwards);

/* Takes ownership of the list, and makes it the only source of rows. */
void candidates_adopt(Candidates *candidates, KeyedColumn list);

/* The stretch is empty at the end, and valid until the next call. */
int candidates_next(Candidates *candidates, RowRange *stretch);

/* Takes all that are left, as one stretch. */
int candidates_gather(Candidates *candidates, RowRange *all, Job *job);

void candidates_free(Candidates *candidates);
