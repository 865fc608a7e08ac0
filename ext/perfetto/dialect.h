/* What PerfettoSQL keeps in C on a connection, and what the rest of the extension asks of it. */
#pragma once

#include "ext/core/connection.h"
#include "vtab/base/map.h"
#include "vtab/base/thread_stack.h"

#define STORED_MODULE_NAME "perfetto_table"

/* This limits how deep scripts, functions and modules may call one another. Each level takes a few frames of C
 * stack. */
enum { MAX_CALL_DEPTH = 200 };

typedef struct Dialect {
  ARRAY(struct StoredTable *) tables;
  int64_t last_table_id;
  ARRAY(struct SqlFunction *) functions; /* registered with SQLite, which cannot replace one while a query runs */
  Map table_functions;                   /* the names registered as modules */
  struct BodyCache *running;             /* of the function whose body is running */
  int depth;
  bool is_checking; /* queries are being prepared but not run, so no table need be filled to plan them */
  ThreadStack stack;
} Dialect;

/* Gives the connection its dialect, and the module behind CREATE PERFETTO TABLE. */
int dialect_register(Connection *connection);

/* Fails if the thread's stack has no room for one more level of calls, macros or modules. */
int dialect_check_stack(Dialect *dialect, const char *name, Job *job);

/* Enters one more level of calls, or fails if they nest too deep. The caller leaves it with `depth--`. */
int dialect_enter(Dialect *dialect, const char *name, Job *job);
