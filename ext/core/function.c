#include "ext/core/function.h"

typedef struct Binding {
  const SqlFunction *function;
  Connection *connection;
  int count; /* of its arguments */
} Binding;

static inline Call call_begin(sqlite3_context *context, int count, sqlite3_value **arguments) {
  const Binding *binding = sqlite3_user_data(context);
  return (Call){{binding->connection->db}, binding->function, binding->connection, context, count, arguments};
}

static inline int find_state(Call *call) {
  if (!call->function->state_size) return SQLITE_OK;
  call->state = sqlite3_aggregate_context(call->context, (int)call->function->state_size);
  return call->state ? SQLITE_OK : SQLITE_NOMEM;
}

static void function_run(sqlite3_context *context, int count, sqlite3_value **arguments) {
  Call call = call_begin(context, count, arguments);
  int rc = find_state(&call);
  if (!rc) rc = call.function->run(&call);
  if (rc || call.job.message) job_end_function(&call.job, rc, context);
}

/* An aggregate that yields is registered for any number of arguments, so SQLite does not check their number. */
static void function_step(sqlite3_context *context, int count, sqlite3_value **arguments) {
  const SqlFunction *function = ((const Binding *)sqlite3_user_data(context))->function;
  if (function->max_arguments == ANY_COUNT || (count >= function->min_arguments && count <= function->max_arguments)) {
    function_run(context, count, arguments);
  } else {
    Job job = {0};
    job_end_function(&job, job_fail(&job, "wrong number of arguments to function %s()", function->name), context);
  }
}

static void function_finish(sqlite3_context *context) {
  Call call = call_begin(context, 0, NULL);
  int rc = find_state(&call);
  if (!rc) {
    rc = call.function->finish(&call);
    if (call.function->clear) call.function->clear(call.state);
  }
  job_end_function(&call.job, rc, context);
}

static void function_value(sqlite3_context *context) {
  Call call = call_begin(context, 0, NULL);
  int rc = find_state(&call);
  job_end_function(&call.job, rc ? rc : call.function->value(&call), context);
}

static void function_inverse(sqlite3_context *context, int count, sqlite3_value **arguments) {
  Call call = call_begin(context, count, arguments);
  if (!call.function->inverse) return;
  int rc = find_state(&call);
  job_end_function(&call.job, rc ? rc : call.function->inverse(&call), context);
}

static void binding_free(void *pointer) {
  Binding *binding = pointer;
  Connection *connection = binding->connection;
  for (uint32_t i = connection->replaceable.count; i-- > 0;) {
    Binding **entry = &connection->replaceable.items[i];
    if (*entry == binding) *entry = connection->replaceable.items[--connection->replaceable.count];
  }
  connection_release(connection);
  sqlite3_free(binding);
}

int function_exists(sqlite3 *db, const char *name, int count, bool *exists) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendf(text, "SELECT \"%w\"(", name);
  for (int i = 0; i < count; i++) sqlite3_str_appendall(text, i ? ", 1" : "1");
  sqlite3_str_appendall(text, ")");
  char *probe = sqlite3_str_finish(text);
  sqlite3_stmt *statement = NULL;
  int rc = probe ? sqlite3_prepare_v2(db, probe, -1, &statement, NULL) : SQLITE_NOMEM;
  /* Only these two messages mean that the function is absent. Other errors have the same code, and come from a window
   * function or from a function that checks its arguments. */
  const char *message = sqlite3_errmsg(db);
  *exists =
      !rc || !(text_starts_with(message, "no such function") || text_starts_with(message, "wrong number of arguments"));
  sqlite3_finalize(statement);
  sqlite3_free(probe);
  return rc == SQLITE_ERROR ? SQLITE_OK : rc;
}

static int function_bind(Connection *connection, const SqlFunction *function, const char *name, int count,
                         bool is_replaceable) {
  TRY(array_reserve(&connection->replaceable, connection->replaceable.count + is_replaceable));
  Binding *binding = sqlite3_malloc(sizeof *binding);
  if (!binding) return SQLITE_NOMEM;
  *binding = (Binding){function, connection_retain(connection), count};
  if (is_replaceable) connection->replaceable.items[connection->replaceable.count++] = binding;
  int flags = SQLITE_UTF8 | function->flags;
  if (!function->finish)
    return sqlite3_create_function_v2(connection->db, name, count, flags, binding, function_run, NULL, NULL,
                                      binding_free);
  return sqlite3_create_window_function(connection->db, name, count, flags, binding, function_step, function_finish,
                                        function->value ? function_value : NULL,
                                        function->value ? function_inverse : NULL, binding_free);
}

static int function_register(Connection *connection, const SqlFunction *function, int count) {
  bool is_taken = false;
  if (function->yields && function_exists(connection->db, function->name, count, &is_taken) == SQLITE_NOMEM)
    return SQLITE_NOMEM;
  if (is_taken) return SQLITE_OK;
  /* A script's function is a scalar, which cannot take over an aggregate's binding. The aggregate therefore registers
   * for any number of arguments, and leaves the exact number free for the scalar. */
  if (function->yields && function->finish) count = ANY_COUNT;
  return function_bind(connection, function, function->name, count, function->yields);
}

int functions_register(Connection *connection, const SqlFunction *functions) {
  for (const SqlFunction *function = functions; function->name; function++) {
    for (int count = function->min_arguments; count <= function->max_arguments; count++)
      TRY(function_register(connection, function, count));
  }
  return SQLITE_OK;
}

/* SQLite cannot replace a function while a query runs, and a script always runs inside a query. The function's binding
 * is pointed at the new body instead. */
bool function_replace(Connection *connection, const SqlFunction *replacement) {
  for (uint32_t i = 0; i < connection->replaceable.count; i++) {
    Binding *binding = connection->replaceable.items[i];
    if (sqlite3_stricmp(binding->function->name, replacement->name) != 0) continue;
    if (binding->count == ANY_COUNT) return !function_register(connection, replacement, replacement->min_arguments);
    if (binding->count != replacement->min_arguments) continue;
    binding->function = replacement;
    return true;
  }
  return false;
}

int function_add_alias(Connection *connection, const char *name, const char *prefix, bool *is_added) {
  char *alias = sqlite3_mprintf("%s%s", prefix, name);
  int rc = alias ? SQLITE_OK : SQLITE_NOMEM;
  *is_added = false;
  for (uint32_t i = 0; !rc && i < connection->replaceable.count; i++) {
    const Binding *binding = connection->replaceable.items[i];
    if (!binding->function->yields || sqlite3_stricmp(binding->function->name, name) != 0) continue;
    bool exists;
    rc = function_exists(connection->db, alias, binding->count, &exists);
    if (!rc && !exists) rc = function_bind(connection, binding->function, alias, binding->count, false);
    *is_added = true;
  }
  sqlite3_free(alias);
  return rc;
}

int call_text(Call *call, int index, const char *what, const char *fallback, const char **text) {
  *text = fallback;
  if (index >= call->count) return SQLITE_OK;
  if (sqlite3_value_type(call->arguments[index]) != SQLITE_TEXT) {
    return job_fail(&call->job, "argument %d of %s, the %s, is not text; write it in single quotes", index + 1,
                    call->function->name, what);
  }
  *text = (const char *)sqlite3_value_text(call->arguments[index]);
  return *text ? SQLITE_OK : SQLITE_NOMEM;
}

int call_number(Call *call, int index, const char *what, Weight *number) {
  if (value_as_number(call->arguments[index], number) || call_is_null(call, index)) return SQLITE_OK;
  return job_fail(&call->job, "argument %d of %s, the %s, is not a number; check the order of the arguments", index + 1,
                  call->function->name, what);
}

int call_return_blob(Call *call, int rc, Buffer *blob) {
  if (rc) {
    array_free(blob);
  } else {
    sqlite3_result_blob64(call->context, blob->items, blob->count, sqlite3_free);
    *blob = (Buffer){0};
  }
  return rc;
}
