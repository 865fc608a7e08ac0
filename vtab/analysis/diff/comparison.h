/* Two profiles side by side, and which of their events and modules are the same. */
#pragma once

#include "vtab/analysis/folding.h"
#include "vtab/analysis/shown.h"

typedef struct {
  Folding foldings[SIDES];
  const Stacks *stacks[SIDES]; /* those of the foldings */
  const Shown *shown[SIDES];
  Matching events, modules;
  ARRAY(const char *) module_names[SIDES];
  Map module_numbers[SIDES]; /* from a pooled name to its matching_number */
} Comparison;

/* The caller has set `shown` and zeroed the rest, and frees it whatever happens. */
int comparison_pair(Comparison *comparison, const Stacks *const stacks[SIDES], Job *job);
void comparison_free(Comparison *comparison);
