/* SQL functions as declarations. A body returns a result code, and its job's message becomes the error. */
#pragma once

#include "ext/core/connection.h"
#include "vtab/base/value.h"

typedef struct SqlFunction SqlFunction;

typedef struct {
  Job job;
  const SqlFunction *function;
  Connection *connection;
  sqlite3_context *context;
  int count;
  sqlite3_value **arguments;
  void *state; /* of an aggregate; starts zeroed */
} Call;

/* Initialisers are positional, so the fields stand in the order of how often they are given. */
struct SqlFunction {  // NOLINT(clang-analyzer-optin.performance.Padding)
  const char *name;
  int min_arguments, max_arguments;
  int flags;              /* SQLITE_INNOCUOUS, SQLITE_DIRECTONLY and the like */
  int (*run)(Call *call); /* the function, or an aggregate's step */
  size_t state_size;      /* the rest is for aggregates */
  int (*finish)(Call *call);
  void (*clear)(void *state); /* may be NULL */
  int (*value)(Call *call);   /* makes it a window function */
  const void *parameter;      /* for a body that serves several functions */
  bool yields; /* to a function of its name that the connection has or a script defines: all since the first release */
  int (*inverse)(Call *call); /* of a window function, if rows that leave the frame matter */
};

/* For both min_arguments and max_arguments. */
enum { ANY_COUNT = -1 };

enum { PURE = SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

/* Older versions of SQLite let a CHECK constraint call a direct-only function unless it is also deterministic. With
 * constant arguments it then runs once in a statement. */
enum { DIRECT = SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC };

/* The list ends with a zeroed entry. */
int functions_register(Connection *connection, const SqlFunction *functions);

int function_exists(sqlite3 *db, const char *name, int count, bool *exists);

/* If a function of this name and arity yields, makes `replacement` its body, and gives true. */
bool function_replace(Connection *connection, const SqlFunction *replacement);

/* If a function of this name yields, makes it callable with `prefix` before the name too, whatever replaces it. */
int function_add_alias(Connection *connection, const char *name, const char *prefix, bool *is_added);

static inline bool call_is_null(const Call *call, int index) {
  return sqlite3_value_type(call->arguments[index]) == SQLITE_NULL;
}

/* An argument that must be text, or `fallback` if it was left out. */
int call_text(Call *call, int index, const char *what, const char *fallback, const char **text);

/* An argument that must be a number, exactly; 0 for NULL. */
int call_number(Call *call, int index, const char *what, Weight *number);

/* Hands the buffer over as the BLOB result, unless `rc` is a failure; frees it either way and gives `rc`. */
int call_return_blob(Call *call, int rc, Buffer *blob);
