/* The inner tables give format.sql what it needs of a profile beyond the public tables. The stages that perf_save
 * builds must be ready. */
#pragma once

#include "vtab/engine/table.h"

/* Ends with NULL. Their host is the profile's TreeLayout. */
extern const Table *const inner_tables[];
extern const Table inner_callsite_table, inner_run_table;
