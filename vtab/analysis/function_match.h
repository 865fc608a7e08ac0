/* Which functions the `function` argument of a table names. */
#pragma once

#include "vtab/analysis/stacks.h"

/* Sets *is_match to a flag for each of stacks->functions: whether the argument is its name, its linker's name, or
 * either without the marks of a clone. No flag is set for NULL or [unknown]. Any other name that no function has is an
 * error of `table` that suggests close ones. The caller frees the flags with sqlite3_free whatever happens. */
int function_match(const Stacks *stacks, sqlite3_value *argument, const char *table, bool **is_match, Job *job);
