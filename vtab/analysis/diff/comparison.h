/* Two profiles side by side, and which of their events and modules are the same. */
#pragma once

#include "vtab/analysis/shown.h"
#include "vtab/analysis/stacks.h"

typedef struct {
  const Stacks *stacks[SIDES];
  const Shown *shown[SIDES];
  Matching events, modules;
  ARRAY(const char *) module_names[SIDES];
  Map module_numbers[SIDES]; /* from a pooled name to its matching_number */
} Comparison;

/* The caller has set `stacks` and `shown` and zeroed the rest, and frees it whatever happens. */
int comparison_pair(Comparison *comparison);
void comparison_free(Comparison *comparison);
