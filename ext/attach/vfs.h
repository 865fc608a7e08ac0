/* The "perf" VFS, which makes ATTACH 'file:perf.data?vfs=perf' work. The file that SQLite opens through it is the
 * profile's SchemaFile. */
#pragma once

int vfs_register(void);
