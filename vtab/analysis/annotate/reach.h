/* Finds where the stacks of a selection pass through some chosen functions. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

/* A frame that lies in a chosen function. */
typedef struct {
  uint32_t frame;
  uint32_t function; /* the outermost chosen one there */
  uint32_t line;     /* that function's index in Lines.list if it is inlined; otherwise NO_ID */
  uint32_t place;    /* set by the caller: the instruction or line that the frame counts towards */
} Spot;

/* A callsite whose frame is a spot. Its parent is the nearest such callsite among its callers, and has a lower id. */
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
