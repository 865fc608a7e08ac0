// Divides a result into groups of rows, and decides where each column of a group goes and how wide it is.
#pragma once

#include "cli/display/cells.h"

enum { COLUMN_GAP = 2, MARKER_WIDTH = 2 };

typedef enum { PLACE_NOWHERE, PLACE_HEADING, PLACE_ROW, PLACE_BELOW_ROW } Place;

typedef struct {
  Place place;
  int width;
  bool is_number;
} Slot;

typedef struct {
  const Result *result;
  Slot *slots;  // One for each column.
  int first_row, end_row;
  bool is_listing;  // Its rows are instructions or lines of source.
  int bar_column;   // The first percentage, or -1.
  int bar_width;
  int hottest_row;  // The row with the longest bar, or -1.
  double longest_bar;
} Layout;

// Free `slots` afterwards.
Layout layout_start(const Result *result);

// Moves to the next group and fits it to the width, unless that is zero. Returns false after the last group.
bool layout_next_group(Layout *layout, int width);
