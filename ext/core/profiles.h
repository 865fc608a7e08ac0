/* The way from a schema's name to its profile. */
#pragma once

#include "ext/core/function.h"
#include "vtab/profile/profile.h"

/* These two also count a saved file that is attached as a plain database. A NULL *schema means the only profile, and is
 * set to its name. */
bool has_profile(sqlite3 *db);
int find_profile_schema(const char **schema, Job *job);

/* The same on behalf of `reader`, which reads a table that saved files of earlier releases lack. */
int find_profile_with(const char *table, const char *reader, const char **schema, Job *job);

/* The same for a profile that is loaded, which is borrowed. */
int find_profile(const char **schema, Profile **profile, Job *job);

/* The profile whose schema an optional argument names, with these stages built. */
int call_profile(Call *call, int index, unsigned stages, Profile **profile);

/* Text that tells what a schema holds from what it may hold later, for the caller to free; NULL when out of memory. */
char *schema_binding(sqlite3 *db, const char *schema);
