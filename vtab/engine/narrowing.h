/* Carries out a plan: narrows a cursor's candidates by each condition whose real rows are fewer. */
#pragma once

#include "vtab/engine/candidates.h"

typedef enum { COLLATIONS_UNCHECKED, COLLATIONS_BUILT_IN, COLLATIONS_OF_USER } Collations;

/* `plan` and `values` start after the arguments. `collations` lasts as long as the cursor. */
int candidates_narrow(Candidates *candidates, int plan_bits, const char *plan, sqlite3_value **values,
                      Collations *collations, Job *job);
