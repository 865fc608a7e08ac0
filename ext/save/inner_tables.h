/* What format.sql needs of a profile beyond its public tables. Needs STAGE_SYMBOLS and STAGE_LINES. */
#pragma once

#include "vtab/tables/table.h"

/* Ends with NULL. */
extern const Table *const inner_tables[];
