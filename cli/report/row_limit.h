/* The option -n, which limits a ranking to its first rows. */
#pragma once

#include "cli/report/request.h"

/* Gives a condition on the column `place`, which is a row's rank from 1, or NULL if all rows are wanted. The profiles
 * must be open. */
const char *row_limit_condition(const Request *request);
/* If the default limit left a row out, tells a terminal how to see the rest. */
void row_limit_mention(void);
