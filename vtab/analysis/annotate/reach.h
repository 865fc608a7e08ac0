/* Where the samples of a selection meet some chosen functions, and what each place in those costs. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

/* A frame that lies in a chosen function. */
typedef struct {
  uint32_t frame;
  uint32_t function; /* the outermost chosen one there */
  uint32_t line;     /* that function's among the stacks' lines if it is inlined; otherwise NO_ID */
  uint32_t place;    /* the caller's to set: the instruction or line that the frame counts to */
} Spot;

/* A callsite whose frame is a spot. A parent is the nearest such caller, and its id is below its children's. */
typedef struct {
  uint32_t parent, spot;
} Passage;

/* Stands for the passage of a stack that meets no chosen function. */
enum { NO_PASSAGE = NO_ID - 1 };

/* The samples of an event whose stacks have the same innermost passage. */
typedef struct {
  Tally tally;
  uint32_t event, passage;
  bool ends_there;
} Arrival;

/* Zero-initialise. */
typedef struct {
  Weight *event_periods; /* of the whole selection */
  ARRAY(Spot) spots;
  ARRAY(Passage) passages;
  ARRAY(Arrival) arrivals;
} Reach;

/* `is_chosen` is for each of the stacks' functions. A NULL selection is all samples. */
int reach_find(Reach *reach, const Shown *shown, const Stacks *stacks, const bool *is_chosen,
               const Selection *selection, Job *job);
void reach_free(Reach *reach);
