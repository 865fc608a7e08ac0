/* What format.sql needs of a profile beyond its public tables. The stages that `save` builds must be ready. */
#pragma once

#include "vtab/engine/table.h"

/* Ends with NULL. Their host is the profile's TreeLayout. */
extern const Table *const inner_tables[];
extern const Table inner_callsite_table, inner_run_table;
