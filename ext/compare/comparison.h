/* Two profiles side by side, and which of their events and modules are the same. */
#pragma once

#include "ext/compare/matching.h"
#include "vtab/tables/table.h"

typedef struct {
  Profile *profiles[SIDES]; /* holds a reference to each */
  Matching events, modules;
  ARRAY(const char *) module_names[SIDES];
  Map module_numbers[SIDES]; /* from a pooled name to its matching_number */
} Comparison;

/* Takes the schemas from the first two arguments of a table function. The caller zeroes the comparison, and frees it
 * whatever happens. */
int comparison_open(Comparison *comparison, const Rows *rows, Stage stage);
void comparison_free(Comparison *comparison);

/* For a table whose Rows.owned starts with a Comparison, and whose `via` leads to the matching_number of an event. The
 * second's parameter is the side. */
Cell get_paired_event_label(const At *at);
Cell get_paired_event_id(const At *at);
