/* What PerfettoSQL keeps in C on a connection, and what the rest of the extension asks of it. */
#pragma once

#include "vtab/tables/table.h"

/* Of scripts, functions and modules that call one another. Each level is a few frames of C stack. */
enum { MAX_CALL_DEPTH = 200 };

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(struct StoredTable *) tables;
  int64_t last_table_id;
  ARRAY(struct SqlFunction *) functions; /* registered with SQLite, which cannot replace one while a query runs */
  Map table_functions;                   /* the names registered as modules */
  struct BodyCache *running;             /* of the function whose body is running */
  int depth;
} Dialect;

void dialect_free(Dialect *dialect);

/* Counts one more level, which the caller takes back with `depth--`. */
int dialect_enter(Dialect *dialect, const char *name, Job *job);

/* After a DETACH: drops what library modules built on that profile, and views that can no longer be read. */
int dialect_forget_profile(Dialect *dialect, const char *binding, Job *job);
