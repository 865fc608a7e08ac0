#include "ext/perfetto/define.h"

#include <stdlib.h>

#include "ext/core/function.h"
#include "ext/core/sql_text.h"
#include "ext/perfetto/built_in_macros.h"
#include "ext/perfetto/expand.h"
#include "ext/perfetto/library.h"
#include "ext/perfetto/objects.h"
#include "ext/perfetto/registry.h"
#include "ext/perfetto/routine.h"
#include "ext/perfetto/shadow.h"
#include "ext/perfetto/stored_table.h"

typedef struct {
  Script *script;
  Job *job;
  Span statement;
  Definition definition;
  Expansion body;
  sqlite3_stmt *query;
  char *owner; /* the module that made what has the name now, "" for a script; NULL if the name is free */
  char *rival; /* likewise, for a table function where a table or view is to be made, or the reverse */
} Definer;

static int find_macro_owner(Definer *definer) {
  const char *name = definer->definition.name;
  OwnedDefinition *in_prelude;
  bool is_built_in = built_in_macro(name, strlen(name));
  if (is_built_in && name_is_released(name, strlen(name)))
    return job_fail(definer->job, "%s! is built in; choose another name", name);
  TRY(registry_get(entry_of(&definer->definition), "module", &definer->owner, definer->job));
  if (definer->owner) return SQLITE_OK;
  TRY(prelude_macro(name, &in_prelude, definer->job));
  if (!in_prelude && !is_built_in) return SQLITE_OK;
  owned_definition_free(in_prelude);
  definer->owner = sqlite3_mprintf(PRELUDE);
  return definer->owner ? SQLITE_OK : SQLITE_NOMEM;
}

/* Tables, views and table functions share their names, and only the first two replace each other. */
static int find_relation_owner(Definer *definer) {
  const Definition *definition = &definer->definition;
  char *object = NULL, *function = NULL;
  int rc = object_owner(definition->name, &object, definer->job);
  if (!rc)
    rc = registry_get((Entry){definition_kind_name(DEFINE_TABLE_FUNCTION), definition->name}, "module", &function,
                      definer->job);
  bool is_function = definition->kind == DEFINE_TABLE_FUNCTION;
  definer->owner = is_function ? function : object;
  definer->rival = is_function ? object : function;
  return rc;
}

/* An index ends when its table is dropped, so its entry holds the table's id, and counts only while that table
 * exists. */
static int find_index_owner(Entry entry, char **owner, Job *job) {
  char *table_id;
  bool is_used = false;
  TRY(registry_get(entry, "text", &table_id, job));
  int rc = table_id ? object_table_is_used(strtoll(table_id, NULL, 10), &is_used, job) : SQLITE_OK;
  sqlite3_free(table_id);
  *owner = NULL;
  return rc || !is_used ? rc : registry_get(entry, "module", owner, job);
}

static int find_owner(Definer *definer) {
  const Definition *definition = &definer->definition;
  sqlite3_free(definer->owner);
  sqlite3_free(definer->rival);
  definer->owner = definer->rival = NULL;
  return definition->kind == DEFINE_MACRO   ? find_macro_owner(definer)
         : definition->kind == DEFINE_INDEX ? find_index_owner(entry_of(definition), &definer->owner, definer->job)
         : definition->kind == DEFINE_FUNCTION
             ? registry_get(entry_of(definition), "module", &definer->owner, definer->job)
             : find_relation_owner(definer);
}

static NameSpace space_of(const Definition *definition) {
  return definition->kind == DEFINE_MACRO      ? MACRO_NAMES
         : definition->kind == DEFINE_INDEX    ? INDEX_NAMES
         : definition->kind == DEFINE_FUNCTION ? FUNCTION_NAMES
                                               : RELATION_NAMES;
}

/* Chooses the name of a module's definition. It gets its private name (see shadow.h) if the user has taken the public
 * one. */
static int yield_name(Definer *definer) {
  Definition *definition = &definer->definition;
  int rc = find_owner(definer);
  if (rc && rc != SQLITE_ERROR) return rc;
  bool is_taken = rc || definer->rival || (definer->owner && !*definer->owner);
  if (!is_taken && !definer->owner &&
      (definition->kind == DEFINE_FUNCTION || definition->kind == DEFINE_TABLE_FUNCTION))
    TRY(routine_is_foreign(definer->script->connection, definition, &is_taken, definer->job));
  TRY(shadow_rename(space_of(definition), &definition->name, is_taken, &definition->names, definer->job));
  if (definition->table)
    TRY(shadow_rename(RELATION_NAMES, &definition->table, false, &definition->names, definer->job));
  return find_owner(definer);
}

/* Claims the name of a script's definition. If the library has an entry of that name that came after the first release,
 * that entry moves to its private name. */
static int take_name(Definer *definer) {
  Definition *definition = &definer->definition;
  TRY(find_owner(definer));
  if (name_is_released(definition->name, strlen(definition->name))) return SQLITE_OK;
  const char *module = definer->rival ? definer->rival : definer->owner;
  bool is_in_c = false;
  if (!module && definition->kind == DEFINE_FUNCTION)
    TRY(function_add_alias(definer->script->connection, definition->name, PRIVATE_PREFIX, &is_in_c));
  if (!is_in_c && !(module && *module)) return SQLITE_OK;
  TRY(shadow_displace(definer->script, space_of(definition), definition->name, module, definition->signature.at));
  definition->replaces = true;
  if (!definer->rival) return SQLITE_OK;
  TRY(definition->kind == DEFINE_TABLE_FUNCTION
          ? object_drop(definition->name, definer->job)
          : registry_remove((Entry){definition_kind_name(DEFINE_TABLE_FUNCTION), definition->name}, definer->job));
  return find_owner(definer);
}

/* A module may replace its own definitions, since it runs again after a failure and for each new profile. */
static int check_name(const Definer *definer) {
  const Definition *definition = &definer->definition;
  if (definer->rival) {
    return job_fail(definer->job, "%s already exists as a %s; choose another name", definition->name,
                    definition->kind == DEFINE_TABLE_FUNCTION ? "table or view" : "table function");
  }
  if (!definer->owner || definition->replaces || (*definer->owner && !strcmp(definer->owner, definer->script->module)))
    return SQLITE_OK;
  return job_fail(definer->job, "the %s %s already exists%s%s; use CREATE OR REPLACE, or another name",
                  definition_kind_name(definition->kind), definition->name, *definer->owner ? " in module " : "",
                  definer->owner);
}

static bool is_identifier(const char *name) {
  for (const char *at = name; *at; at++) {
    if (!sql_starts_word(*at) && (at == name || !sql_is_digit(*at))) return false;
  }
  return *name;
}

static int check_column(const Definer *definer, int position) {
  const Definition *definition = &definer->definition;
  const char *name = sqlite3_column_name(definer->query, position);
  if (!name) return SQLITE_NOMEM;
  if (definition->kind == DEFINE_VIEW && !definition->columns.count) return SQLITE_OK;
  if (!is_identifier(name))
    return job_fail(definer->job, "the column \"%s\" needs a plain name; give it an alias with AS", name);
  for (int i = 0; i < position; i++) {
    if (!sqlite3_stricmp(name, sqlite3_column_name(definer->query, i))) {
      return job_fail(definer->job, "the column name %s is repeated; give one an alias with AS", name);
    }
  }
  int declared = fields_find(&definition->columns, name, strlen(name));
  if (definition->columns.count && declared < 0) {
    return job_fail(definer->job, "the query gives the column %s, which %s does not declare; make the two lists agree",
                    name, definition->name);
  }
  if (definition->kind != DEFINE_TABLE_FUNCTION || declared == position) return SQLITE_OK;
  return job_fail(definer->job, "the query gives the column %s in another place than %s declares; make the order agree",
                  name, definition->name);
}

static int check_columns(const Definer *definer) {
  const Definition *definition = &definer->definition;
  int count = sqlite3_column_count(definer->query);
  if (!count || !sqlite3_stmt_readonly(definer->query))
    return job_fail(definer->job, "the body of %s is not a query; write a SELECT", definition->name);
  for (int i = 0; definition->kind != DEFINE_FUNCTION && i < count; i++) TRY(check_column(definer, i));
  int wanted = definition->kind == DEFINE_FUNCTION ? 1 : (int)definition->columns.count;
  if (count == wanted || (!wanted && definition->kind != DEFINE_TABLE_FUNCTION)) return SQLITE_OK;
  return job_fail(definer->job, "%s is declared with %d column%s, but its query gives %d; make them agree",
                  definition->name, wanted, wanted == 1 ? "" : "s", count);
}

static int check_parameters(const Definer *definer) {
  for (const Token *token = definer->body.result.at; token != definer->body.result.end; token++) {
    if (token->kind != TOKEN_VARIABLE) continue;
    if (*token->text == '$' && fields_find(&definer->definition.parameters, token->text + 1, token->size - 1) >= 0)
      continue;
    return token_fail(token, definer->job, "%.*s is not a parameter of %s; declare it, and write it with $",
                      TOKEN_TEXT(token), definer->definition.name);
  }
  return SQLITE_OK;
}

/* Stores the definition in the registry. It frees `text`, for which NULL means out of memory. */
static int keep(const Definer *definer, char *text) {
  int rc =
      text ? registry_put(entry_of(&definer->definition), text, definer->script->module, definer->job) : SQLITE_NOMEM;
  sqlite3_free(text);
  return rc;
}

static int define_index(const Definer *definer) {
  const Definition *definition = &definer->definition;
  int64_t id;
  TRY(object_table_id(definition->table, &id, definer->job));
  StoredTable *table = stored_table_find(definer->script->connection->dialect, id);
  if (!table) {
    const char *advice = script_blame_missing_profile(definer->script);
    return job_fail(definer->job, "no such table: %s; %s", definition->table,
                    advice ? advice : "only one made by CREATE PERFETTO TABLE takes this index");
  }
  TRY(stored_table_index(table, &definition->columns, definer->job));
  return keep(definer, sqlite3_mprintf("%lld", (long long)id));
}

static int define_from_query(const Definer *definer) {
  const Definition *definition = &definer->definition;
  Script *script = definer->script;
  TRY(check_columns(definer));
  if (definition->kind == DEFINE_VIEW)
    return object_put_view(definition->name, definer->body.sql, script->module, definer->job);
  if (definition->kind == DEFINE_TABLE) {
    int64_t id;
    TRY(stored_table_add(script->connection->dialect, definition, definer->query, *script->module, &id, definer->job));
    return object_put_table(definition->name, id, script->module, definer->job);
  }
  if (definition->kind == DEFINE_TABLE_FUNCTION) TRY(routine_register(script->connection, definition, definer->job));
  char *head = span_text((Span){definer->statement.at, definition->body.at});
  int rc = keep(definer, head ? sqlite3_mprintf("%s %s", head, definer->body.sql) : NULL);
  sqlite3_free(head);
  return rc;
}

/* The call that DELEGATES TO stands for; NULL when out of memory. */
static char *delegated_call(const Definition *definition) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendf(text, "\"%w\"(", definition->delegate);
  for (uint32_t i = 0; i < definition->parameters.count; i++)
    sqlite3_str_appendf(text, "%s$%s", i ? ", " : "", definition->parameters.items[i].name);
  sqlite3_str_appendall(text, ")");
  return sqlite3_str_finish(text);
}

/* The call is tried in a WHERE clause, where SQLite refuses an aggregate. A function must not delegate to an aggregate,
 * which would see only one row at a time. */
static int define_delegate(Definer *definer) {
  const Definition *definition = &definer->definition;
  char *call = delegated_call(definition), *head = span_text((Span){definer->statement.at, definition->signature.end});
  int rc = call && head ? job_prepare(definer->job, &definer->query, "SELECT 1 WHERE %s", call) : SQLITE_NOMEM;
  if (!rc) rc = routine_register(definer->script->connection, definition, definer->job);
  if (!rc) rc = keep(definer, sqlite3_mprintf("%s AS SELECT %s", head, call));
  sqlite3_free(call);
  sqlite3_free(head);
  return rc;
}

static int define(Definer *definer) {
  Definition *definition = &definer->definition;
  Job *job = definer->job;
  TRY(definition_parse(definer->statement, definition, job));
  const Token *name = definition->signature.at;
  TRY(token_locate(name, job, *definer->script->module ? yield_name(definer) : take_name(definer)));
  if (definer->script->is_repeat && definer->owner && !*definer->owner) return SQLITE_OK;
  TRY(token_locate(name, job, check_name(definer)));
  if (definition->kind == DEFINE_MACRO) return token_locate(name, job, keep(definer, span_text(definer->statement)));
  if (definition->kind == DEFINE_INDEX) return token_locate(name, job, define_index(definer));
  if (definition->delegate) return token_locate(name, job, define_delegate(definer));
  /* The function is registered before its body is prepared, so that the body may call it. */
  if (definition->kind == DEFINE_FUNCTION)
    TRY(token_locate(name, job, routine_register(definer->script->connection, definition, job)));
  TRY(expansion_run(&definer->body, definition->body));
  TRY(expansion_prepare(&definer->body, &definer->query));
  TRY(check_parameters(definer));
  return token_locate(name, job, define_from_query(definer));
}

int define_run(Script *script, Span statement) {
  Definer definer = {script, script->job, statement, .body = {script}};
  int rc = define(&definer);
  sqlite3_finalize(definer.query);
  expansion_free(&definer.body);
  definition_free(&definer.definition);
  sqlite3_free(definer.owner);
  sqlite3_free(definer.rival);
  return rc;
}

static int drop_index(const char *name, Job *job) {
  Entry entry = {definition_kind_name(DEFINE_INDEX), name};
  char *owner;
  TRY(find_index_owner(entry, &owner, job));
  int rc = owner ? registry_remove(entry, job) : job_fail(job, "no such index: %s", name);
  sqlite3_free(owner);
  return rc;
}

int drop_index_run(Script *script, Span statement) {
  enum { INDEX = 2, NAME, ON, TABLE, LENGTH };
  const Token *tokens = statement.at;
  if (statement.end - tokens != LENGTH || !token_is(&tokens[INDEX], "INDEX") || !token_is(&tokens[ON], "ON")) {
    return token_fail(tokens, script->job,
                      "write DROP PERFETTO INDEX name ON table; for others, plain DROP TABLE or DROP VIEW");
  }
  Arena names = {0};
  const char *name = token_name(&tokens[NAME], &names);
  int rc = name ? token_locate(&tokens[NAME], script->job, drop_index(name, script->job)) : SQLITE_NOMEM;
  arena_free(&names);
  return rc;
}
