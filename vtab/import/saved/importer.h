/* The files that perf_save writes, in every format that it has written. */
#pragma once

#include "vtab/import/importer.h"

extern const Importer saved_importer;

/* Makes `file` read from a schema of the user's connection. The connection and the name must outlast the reading. */
int saved_use_schema(SourceFile *file, sqlite3 *db, const char *schema);
