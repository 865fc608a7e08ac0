/* The files that perf_save writes, once they are attached again. */
#pragma once

#include "vtab/profile/profile.h"

enum { SAVED_APPLICATION_ID = 0x70657266 /* "perf" */, SAVED_FORMAT = 1 };

bool file_is_saved(const char *path);
bool schema_is_saved(sqlite3 *db, const char *schema);

/* Reads enough of the schema into a profile for reports and streams, and for nothing else. The caller releases it
 * whatever happens. */
int saved_restore(const char *schema, Profile **profile, Job *job);
