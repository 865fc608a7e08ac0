/* Opens the two profiles that a diff's first two arguments name. */
#pragma once

#include "vtab/analysis/diff/comparison.h"
#include "vtab/engine/table.h"
#include "vtab/profile/profile.h"

typedef struct {
  Profile *profiles[SIDES]; /* holds a reference to each */
  Comparison comparison;
} Sides;

/* The caller zeroes the sides, and frees them whatever happens. */
int sides_open(Sides *sides, const Rows *rows, unsigned stages);
void sides_free(Sides *sides);

/* These getters serve a table whose state starts with its Sides, and whose column's `via` leads to the matching_number
 * of an event. For get_paired_event_id, the column's parameter is the side. */
Cell get_paired_event_label(const At *at);
Cell get_paired_event_id(const At *at);
