/* Checks the names that the user gave, and suggests close ones. */
#pragma once

#include "cli/report/request.h"

/* Fails with the names closest to `name` among those that the query `candidates` gives. */
_Noreturn void fail_unknown_name(const Request *request, const char *kind, const char *name, const char *candidates);

/* Fails unless a sample or a thread of some profile has this value in the column comm or pid. */
void require_thread(const Request *request, const char *column, const char *sql_value, const char *name);

/* Gives an SQL list of the names that the function and its clones have in stacks. Fails if there are none. */
char *function_names(const Request *request, const char *function);
