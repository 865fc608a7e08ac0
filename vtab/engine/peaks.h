/* A peak is the highest value in a block of rows. A tree of peaks lets a scan skip the blocks that cannot meet a bound.
 * For example, among the slices that began before some moment, it quickly finds those that end after it. */
#pragma once

#include "vtab/engine/rows.h"

enum { PEAK_BLOCK = 16 };

typedef struct {
  const KeyedColumn *list; /* NULL for the table */
  const Column *column;
  bool is_inverted; /* it holds the lowest values, with their bits flipped */
  uint32_t leaves;
  int64_t *tree; /* node i has the children 2i and 2i + 1; NULL until it is built */
} Peaks;

/* The caller sets `list`, `column` and `is_inverted`, and frees `tree`. */
int peaks_build(Peaks *peaks, Rows *rows, Job *job);

/* The nearest block from this one on, in that direction, that reaches the height; NO_ID if none does. */
uint32_t peaks_next(const Peaks *peaks, uint32_t block, int64_t height, bool backwards);
