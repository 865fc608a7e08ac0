/* The "perf" VFS, which makes ATTACH 'file:perf.data?vfs=perf' work. The file that SQLite opens through it is the
 * schema image, and it owns the profile from ATTACH to DETACH. */
#pragma once

#include "vtab/profile/profile.h"

int vfs_register(void);

/* The profile behind a schema, borrowed; NULL if this VFS did not open it. */
Profile *vfs_profile(sqlite3 *db, const char *schema);
