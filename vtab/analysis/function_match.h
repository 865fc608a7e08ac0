/* Finds the functions that the `function` argument of a table names. */
#pragma once

#include "vtab/analysis/stacks.h"

/* Sets *is_match to a flag for each of stacks->functions. A function matches if the argument is its name or its symbol,
 * with or without the suffixes of a clone. NULL and [unknown] match nothing. Any other name that matches nothing is an
 * error, which names `table` and suggests close names. The caller frees the flags with sqlite3_free whatever
 * happens. */
int function_match(const Stacks *stacks, sqlite3_value *argument, const char *table, bool **is_match, Job *job);
