#include "ext/function.h"

typedef struct {
  const SqlFunction *function;
  Connection *connection;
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

static void function_ignore(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)context, (void)count, (void)arguments;
}

static void binding_free(void *pointer) {
  Binding *binding = pointer;
  connection_release(binding->connection);
  sqlite3_free(binding);
}

int functions_register(Connection *connection, const SqlFunction *functions) {
  for (const SqlFunction *function = functions; function->name; function++) {
    for (int count = function->min_arguments; count <= function->max_arguments; count++) {
      Binding *binding = sqlite3_malloc(sizeof *binding);
      if (!binding) return SQLITE_NOMEM;
      *binding = (Binding){function, connection_retain(connection)};
      int flags = SQLITE_UTF8 | function->flags;
      TRY(function->finish
              ? sqlite3_create_window_function(connection->db, function->name, count, flags, binding, function_run,
                                               function_finish, function->value ? function_value : NULL,
                                               function->value ? function_ignore : NULL, binding_free)
              : sqlite3_create_function_v2(connection->db, function->name, count, flags, binding, function_run, NULL,
                                           NULL, binding_free));
    }
  }
  return SQLITE_OK;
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

int call_profile(Call *call, int index, Stage stage, Profile **profile) {
  const char *schema;
  TRY(call_text(call, index, "schema", NULL, &schema));
  TRY(connection_find_profile(call->connection, &schema, profile, &call->job));
  return profile_need(*profile, stage, &call->job);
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
