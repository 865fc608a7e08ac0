/* Works out from a view's text what it reads. */
#pragma once

#include "ext/perfetto/script.h"

/* Whether the query reads a profile, something in temp, or a function that no view in main may call. */
int view_needs_temp(const Script *script, Span query, bool *needs_temp);

/* Whether the schema has a table or a view of that name. */
int schema_has_relation(const char *schema, const char *name, bool *has, Job *job);
