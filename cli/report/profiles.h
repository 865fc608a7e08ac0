/* Opens the profiles of a request: one as the schema "perf", or two as "old" and "new". */
#pragma once

#include "cli/report/request.h"

void profiles_open(Request *request);
void profiles_open_pair(Request *request, const char *old_path, const char *new_path);

/* Gives what goes before a table's name in a query: "", "old." or "new.". */
const char *profile_prefix(const Request *request, int profile);

bool profiles_include_saved(const Request *request);

void profiles_print_warnings(const Request *request);
