/* Finds the profile that is attached under a schema's name. */
#pragma once

#include "ext/core/function.h"
#include "vtab/profile/profile.h"

/* These two also accept a saved file that is attached as a plain database. If *schema is NULL, exactly one profile must
 * be attached, and *schema is set to its name. */
bool has_profile(sqlite3 *db);
int find_profile_schema(const char **schema, Job *job);

/* Like find_profile_schema, but the profile must have `table`, which saved files of earlier releases lack. `reader`
 * names the function or table that needs it, for the error. */
int find_profile_with(const char *table, const char *reader, const char **schema, Job *job);

/* Like find_profile_schema, but the profile must be loaded. *profile is borrowed. */
int find_profile(const char **schema, Profile **profile, Job *job);

/* Finds the profile whose schema the optional argument `index` names, and builds these stages of it. */
int call_profile(Call *call, int index, unsigned stages, Profile **profile);

/* Gives a schema's binding: a text that identifies the profile in it, and that changes if another profile is attached
 * under the same name. The caller frees it. Gives NULL when out of memory. */
char *schema_binding(sqlite3 *db, const char *schema);
