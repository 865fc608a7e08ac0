/* What format.sql needs of a profile beyond its public tables. The stages that `save` builds must be ready. */
#pragma once

#include "vtab/engine/table.h"

/* Ends with NULL. */
extern const Table *const inner_tables[];
