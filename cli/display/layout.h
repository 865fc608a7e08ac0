/* Divides a result into groups of rows, such as one for each event, and decides where each column of a group goes and
 * how wide it is. */
#pragma once

#include "cli/display/cells.h"
#include "cli/display/output.h"

enum { COLUMN_GAP = 2, MARKER_WIDTH = 2, PROSE_INDENT = 4 };

/* A column is left out if it has only NULLs. Otherwise it is shown once above its group, in each row, or as wrapped
 * prose. */
typedef enum { PLACE_NOWHERE, PLACE_HEADING, PLACE_ROW, PLACE_WRAPPED } Place;

typedef struct {
  Place place;
  int width;
  bool is_number;
  int name_size; /* How much of the name is shown above numbers. */
} Slot;

typedef struct {
  const Result *result;
  Slot *slots; /* One for each column. */
  int first_row, end_row;
  bool is_listing; /* Its rows are instructions or lines of source. */
  int bar_column;  /* The first percentage, or -1. */
  int bar_width;
  int hottest_row; /* The row with the longest bar, or -1. */
  double longest_bar;
  int deepest_indent; /* A tree that is cut indents no further than this. */
  int prose_indent;   /* Wrapped text follows the other columns, or lies below them if this is PROSE_INDENT. */
} Layout;

/* The caller frees the layout's `slots`. */
Layout layout_start(const Result *result);

/* Moves to the next group and fits it to the screen, which may shorten its cells. Returns false after the last one. */
bool layout_next_group(Layout *layout, const Screen *screen);
