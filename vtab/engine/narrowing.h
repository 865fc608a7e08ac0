/* Carries out a plan. Each condition is looked up, and replaces a cursor's candidates if it leaves fewer rows. */
#pragma once

#include "vtab/engine/candidates.h"

/* Whether the connection has a collation that the keys of indexes do not allow for. */
typedef enum { COLLATIONS_UNCHECKED, COLLATIONS_BUILT_IN, COLLATIONS_OF_USER } Collations;

/* `plan` and `values` start after the arguments. `collations` lasts as long as the cursor. */
int candidates_narrow(Candidates *candidates, int plan_bits, const char *plan, sqlite3_value **values,
                      Collations *collations, Job *job);
