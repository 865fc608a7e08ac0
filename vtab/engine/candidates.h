/* The rows that a cursor is to visit, given a stretch at a time, so that a query that stops early pays for no more. */
#pragma once

#include "vtab/engine/peaks.h"

enum { MOST_LEAPS = 4 };

/* Only blocks that reach this height can hold a match. */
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
  KeyedColumn own; /* the range's list, where no index has it */
  Leap leaps[MOST_LEAPS];
  int leap_count;

  RowRanges merged; /* none is empty; they may overlap */
  bool is_heap;
  uint32_t last_row;

  const TextSearch *search; /* then the range lists its matches */
  uint32_t rows_of_match;
  KeyedColumn expanded;
} Candidates;

/* Starts afresh with all the rows. */
void candidates_reset(Candidates *candidates, Rows *rows, bool backwards);

/* Makes the list their own, and their only source. */
void candidates_adopt(Candidates *candidates, KeyedColumn list);

/* The stretch is empty at the end, and valid until the next call. */
int candidates_next(Candidates *candidates, RowRange *stretch);

/* Takes all that are left, as one stretch. */
int candidates_gather(Candidates *candidates, RowRange *all, Job *job);

void candidates_free(Candidates *candidates);
