/* Declares and registers SQL functions. A function's body returns a result code, and the message of its job becomes the
 * SQL error. */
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

/* A function that `yields` gives way to another of the same name, whether the connection already has it or a script
 * defines it later. Every function that was added after the first release must yield. Initialisers are positional, so
 * the fields that are given most often come first. */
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
  bool yields;                /* whether it gives way to a user's function of the same name */
  int (*inverse)(Call *call); /* of a window function, if rows that leave the frame matter */
};

/* A function that takes any number of arguments has this as both min_arguments and max_arguments. */
enum { ANY_COUNT = -1 };

enum { PURE = SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

/* DIRECT includes SQLITE_DETERMINISTIC, because older versions of SQLite otherwise let a CHECK constraint call a
 * direct-only function. As a result, a call with constant arguments runs only once in a statement. */
enum { DIRECT = SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC };

/* The list ends with a zeroed entry. */
int functions_register(Connection *connection, const SqlFunction *functions);

int function_exists(sqlite3 *db, const char *name, int count, bool *exists);

/* If a function of this name and arity yields, makes `replacement` its body, and gives true. */
bool function_replace(Connection *connection, const SqlFunction *replacement);

/* If a function of this name yields, registers it a second time with `prefix` before its name. It then stays callable
 * after a script has replaced it. */
int function_add_alias(Connection *connection, const char *name, const char *prefix, bool *is_added);

static inline bool call_is_null(const Call *call, int index) {
  return sqlite3_value_type(call->arguments[index]) == SQLITE_NULL;
}

/* Reads an argument that must be text, or gives `fallback` if it was left out. `what` names the argument in the
 * error. */
int call_text(Call *call, int index, const char *what, const char *fallback, const char **text);

/* Reads an argument that must be a number, without rounding it. NULL gives 0. */
int call_number(Call *call, int index, const char *what, Weight *number);

/* Makes the buffer the call's BLOB result, or frees it if `rc` is a failure. Gives `rc`. */
int call_return_blob(Call *call, int rc, Buffer *blob);
