#include "ext/perfetto/routine.h"

#include "ext/core/function.h"
#include "ext/perfetto/dialect.h"
#include "ext/perfetto/grid.h"
#include "ext/perfetto/objects.h"
#include "ext/perfetto/registry.h"

/* Auxiliary data under a negative number belongs to the whole running statement, as SQLite's own JSON cache does. */
enum { BODY_CACHE_SLOT = -0x70657266, MAX_SCALAR_ARGUMENTS = 100 };

typedef struct {
  const void *routine; /* the SqlFunction or Table */
  OwnedDefinition *owned;
  sqlite3_stmt *statement;
  bool is_running;
} Body;

/* Holds the prepared bodies of the functions that one running query calls, directly or through other functions. They
 * must not outlast the query, since a statement that is left prepared makes sqlite3_close fail. */
typedef struct BodyCache {
  ARRAY(Body *) bodies;
} BodyCache;

typedef struct {
  RuntimeTable base;
  const char *signature;
} TableFunction;

static void body_free(Body *body) {
  sqlite3_finalize(body->statement);
  owned_definition_free(body->owned);
  sqlite3_free(body);
}

static void body_cache_free(void *pointer) {
  BodyCache *cache = pointer;
  for (uint32_t i = 0; i < cache->bodies.count; i++) body_free(cache->bodies.items[i]);
  array_free(&cache->bodies);
  sqlite3_free(cache);
}

static int body_prepare(Body *body, Entry entry, const char *signature, Job *job) {
  TRY(registry_load(entry, &body->owned, job));
  if (!body->owned) {
    return job_fail(job, "no such %s: %s; its definition failed, was rolled back or was dropped with its profile",
                    entry.kind, entry.name);
  }
  if (signature) {
    char *stored = span_plain_text(body->owned->definition.signature);
    int rc = !stored ? SQLITE_NOMEM
             : strcmp(stored, signature) != 0
                 ? job_fail(job, "a rollback changed the columns of %s; create it again", entry.name)
                 : SQLITE_OK;
    sqlite3_free(stored);
    TRY(rc);
  }
  return job_prepare(job, &body->statement, "%s", body->owned->definition.body.at->text);
}

/* A recursive function needs a statement for each level. */
static int body_find(BodyCache *cache, const void *routine, Entry entry, const char *signature, Body **out, Job *job) {
  for (uint32_t i = 0; i < cache->bodies.count; i++) {
    *out = cache->bodies.items[i];
    if ((*out)->routine == routine && !(*out)->is_running) return SQLITE_OK;
  }
  Body *body = *out = items_new_filled(1, sizeof *body, 0);
  if (!body) return SQLITE_NOMEM;
  body->routine = routine;
  int rc = body_prepare(body, entry, signature, job);
  if (!rc) rc = array_push(&cache->bodies, body);
  if (rc) body_free(body);
  return rc;
}

static int body_bind(const Body *body, sqlite3_value **arguments, Job *job) {
  static const char *const type_names[] = {
      [SQLITE_INTEGER] = "LONG", [SQLITE_FLOAT] = "DOUBLE", [SQLITE_TEXT] = "STRING", [SQLITE_BLOB] = "BYTES"};
  const Definition *definition = &body->owned->definition;
  for (uint32_t i = 0; i < definition->parameters.count; i++) {
    const Field *parameter = &definition->parameters.items[i];
    int type = sqlite3_value_type(arguments[i]);
    if (type == SQLITE_NULL || parameter->type == ANY_TYPE || type == parameter->type) continue;
    return job_fail(job, "the argument %s of %s must be a %s, but is a %s; CAST it", parameter->name, definition->name,
                    type_names[parameter->type], type_names[type]);
  }
  for (int slot = sqlite3_bind_parameter_count(body->statement); slot > 0; slot--) {
    const char *name = sqlite3_bind_parameter_name(body->statement, slot);
    int position = name ? fields_find(&definition->parameters, name + 1, strlen(name + 1)) : -1;
    if (position >= 0) TRY(job_adopt_error(job, sqlite3_bind_value(body->statement, slot, arguments[position])));
  }
  return SQLITE_OK;
}

/* Runs a body with `read`, while the functions that it calls share its cache. */
static int body_run(Dialect *dialect, BodyCache *cache, Body *body, sqlite3_value **arguments,
                    int (*read)(const Body *, void *), void *reader, Job *job) {
  TRY(body_bind(body, arguments, job));
  TRY(dialect_enter(dialect, body->owned->definition.name, job));
  BodyCache *outer = dialect->running;
  dialect->running = cache;
  body->is_running = true;
  int rc = read(body, reader);
  sqlite3_reset(body->statement);
  body->is_running = false;
  dialect->running = outer;
  dialect->depth--;
  return rc;
}

static int read_value(const Body *body, void *reader) {
  Call *call = reader;
  int rc = sqlite3_step(body->statement);
  if (rc == SQLITE_ROW) {
    sqlite3_result_value(call->context, sqlite3_column_value(body->statement, 0));
    rc = sqlite3_step(body->statement);
  }
  if (rc != SQLITE_ROW) return rc == SQLITE_DONE ? SQLITE_OK : job_adopt_error(&call->job, rc);
  return job_fail(&call->job, "the function %s gave more than one row; add LIMIT 1, or declare RETURNS TABLE",
                  call->function->name);
}

static int call_scalar(Call *call) {
  Dialect *dialect = call->connection->dialect;
  BodyCache *cache = dialect->running ? dialect->running : sqlite3_get_auxdata(call->context, BODY_CACHE_SLOT);
  if (!cache && (cache = items_new_filled(1, sizeof *cache, 0))) {
    sqlite3_set_auxdata(call->context, BODY_CACHE_SLOT, cache, body_cache_free);
    cache = sqlite3_get_auxdata(call->context, BODY_CACHE_SLOT);
  }
  if (!cache) return SQLITE_NOMEM;
  Body *body;
  Entry entry = {definition_kind_name(DEFINE_FUNCTION), call->function->name, call->count};
  TRY(body_find(cache, call->function, entry, NULL, &body, &call->job));
  return body_run(dialect, cache, body, call->arguments, read_value, call, &call->job);
}

static int read_rows(const Body *body, void *reader) {
  Rows *rows = reader;
  Grid *grid = rows->state;
  if (sqlite3_column_count(body->statement) != (int)((const RuntimeTable *)rows->table)->columns.count) {
    return job_fail(rows->job, "the query of %s no longer gives the declared columns; create it again",
                    rows->table->name);
  }
  TRY(grid_fill(grid, body->statement, rows->table->columns, rows->job));
  rows->items = grid;
  rows->count = grid->row_count;
  return SQLITE_OK;
}

static int open_call(Rows *rows) {
  const TableFunction *function = (const TableFunction *)rows->table;
  if (!rows->kept) rows->kept = items_new_filled(1, sizeof(BodyCache), 0);
  if (!rows->kept) return SQLITE_NOMEM;
  Body *body;
  Entry entry = {definition_kind_name(DEFINE_TABLE_FUNCTION), rows->table->name};
  TRY(body_find(rows->kept, function, entry, function->signature, &body, rows->job));
  return body_run(((Connection *)rows->host)->dialect, rows->kept, body, rows->arguments, read_rows, rows, rows->job);
}

static void clear_call(void *state) { grid_free(state); }

static int fail_as_taken(const char *name, Job *job) {
  return job_fail(job, "%s already exists as a built-in or registered function; choose another name", name);
}

static int check_table_is_absent(const char *name, Job *job) {
  sqlite3_stmt *statement;
  int rc = job_prepare(job, &statement, "SELECT 1 FROM \"%w\"", name);
  sqlite3_finalize(statement);
  if (rc && rc != SQLITE_ERROR) return rc;
  return rc && text_starts_with(job->message, "no such table") ? SQLITE_OK : fail_as_taken(name, job);
}

static int register_new_scalar(Connection *connection, const SqlFunction *list, Job *job) {
  bool exists;
  TRY(function_exists(job->db, list->name, list->min_arguments, &exists));
  return exists ? fail_as_taken(list->name, job) : job_adopt_error(job, functions_register(connection, list));
}

static bool is_registered(const Dialect *dialect, const Definition *definition) {
  if (definition->kind == DEFINE_TABLE_FUNCTION)
    return map_get(&dialect->table_functions, key_ignoring_case(definition->name)) != NO_ID;
  for (uint32_t i = 0; i < dialect->functions.count; i++) {
    const SqlFunction *known = dialect->functions.items[i];
    if (known->min_arguments == (int)definition->parameters.count && !sqlite3_stricmp(known->name, definition->name))
      return true;
  }
  return false;
}

int routine_is_foreign(Connection *connection, const Definition *definition, bool *is_foreign, Job *job) {
  *is_foreign = false;
  if (is_registered(connection->dialect, definition)) return SQLITE_OK;
  if (definition->kind == DEFINE_FUNCTION)
    return function_exists(job->db, definition->name, (int)definition->parameters.count, is_foreign);
  int rc = check_table_is_absent(definition->name, job);
  *is_foreign = rc == SQLITE_ERROR;
  return *is_foreign ? SQLITE_OK : rc;
}

static int register_scalar(Connection *connection, const Definition *definition, Job *job) {
  Dialect *dialect = connection->dialect;
  int arity = (int)definition->parameters.count;
  if (is_registered(dialect, definition)) return SQLITE_OK;
  if (arity > MAX_SCALAR_ARGUMENTS)
    return job_fail(job, "a function may take %d arguments at most", MAX_SCALAR_ARGUMENTS);

  /* One allocation holds the function, the zeroed entry that ends the list, and the name. */
  size_t name_size = strlen(definition->name) + 1;
  TRY(array_reserve(&dialect->functions, dialect->functions.count + 1));
  SqlFunction *list = items_new_filled(1, 2 * sizeof *list + name_size, 0);
  if (!list) return SQLITE_NOMEM;
  *list = (SqlFunction){memcpy(list + 2, definition->name, name_size), arity, arity, SQLITE_DIRECTONLY, call_scalar};
  int rc = function_replace(connection, list) ? SQLITE_OK : register_new_scalar(connection, list, job);
  if (rc) {
    sqlite3_free(list);
  } else {
    dialect->functions.items[dialect->functions.count++] = list;
  }
  return rc;
}

/* Copies the text to the table's arena and frees it. NULL, as argument or as result, means out of memory. */
static const char *keep_text(RuntimeTable *table, char *text) {
  const char *kept = text ? arena_copy(&table->names, text, strlen(text)) : NULL;
  sqlite3_free(text);
  return kept;
}

static int declare_table_function(TableFunction *function, const Definition *definition) {
  Table *table = &function->base.table;
  table->is_direct_only = true;
  table->typical_rows = 100;
  table->open = open_call;
  table->state_size = sizeof(Grid);
  table->clear = clear_call;
  table->free_kept = body_cache_free;
  table->is_volatile = true;
  table->required_arguments = (uint8_t)definition->parameters.count;
  for (uint32_t i = 0; i < definition->parameters.count; i++) {
    table->arguments[i] = keep_text(&function->base, sqlite3_mprintf("in_%s", definition->parameters.items[i].name));
    if (!table->arguments[i]) return SQLITE_NOMEM;
  }
  for (uint32_t i = 0; i < definition->columns.count; i++) {
    TRY(grid_column_add(&function->base, definition->columns.items[i].name, definition->columns.items[i].type));
  }
  function->signature = keep_text(&function->base, span_plain_text(definition->signature));
  return function->signature ? SQLITE_OK : SQLITE_NOMEM;
}

static int register_table_function(Connection *connection, const Definition *definition, Job *job) {
  if (definition->parameters.count > MAX_ARGUMENTS)
    return job_fail(job, "a table function may take %d arguments at most", MAX_ARGUMENTS);
  if (!is_registered(connection->dialect, definition) && !connection_table_yields(connection, definition->name))
    TRY(check_table_is_absent(definition->name, job));
  TRY(map_put(&connection->dialect->table_functions, key_ignoring_case(definition->name), 0));
  TableFunction *function = runtime_table_new(sizeof *function, definition->name, runtime_table_free);
  if (!function) return SQLITE_NOMEM;
  int rc = declare_table_function(function, definition);
  if (!rc) rc = connection_add_module(connection, definition->name, (TableModule){&function->base.table});
  table_release(&function->base.table);
  return rc ? rc : statements_expire(job);
}

int routine_register(Connection *connection, const Definition *definition, Job *job) {
  return (definition->kind == DEFINE_FUNCTION ? register_scalar : register_table_function)(connection, definition, job);
}
