#include "ext/perfetto/include.h"

#include "ext/core/profiles.h"
#include "ext/perfetto/dialect.h"
#include "ext/perfetto/library.h"
#include "ext/perfetto/registry.h"

/* A module's registry entry says which profile it was built for. That is a schema_binding, UNBOUND if it reads no
 * profile, or NO_PROFILE if none was attached. */
#define UNBOUND ""
#define NO_PROFILE "none"

static int current_binding(Script *script, char **binding) {
  const char *schema;
  TRY(script_schema(script, &schema));
  *binding = schema ? schema_binding(script->job->db, schema) : sqlite3_mprintf(NO_PROFILE);
  return *binding ? SQLITE_OK : SQLITE_NOMEM;
}

/* A module's macros are useful even without a profile. A statement that fails only for lack of one is therefore
 * skipped, and runs when the module is included again. */
static int run_statements(Script *script, const Source *source) {
  Tokens tokens = {0};
  int rc;
  for (const char *position = source->text;
       !(rc = statement_read(source, &position, &tokens, script->job)) && tokens.count;) {
    script->missed_profile = false;
    rc = script_run_statement(script, span_of(&tokens));
    if (rc && !(rc == SQLITE_ERROR && script->missed_profile)) break;
  }
  array_free(&tokens);
  return rc;
}

static int run_module(Script *script, const Module *module, const Token *keyword) {
  Dialect *dialect = script->connection->dialect;
  TRY(token_locate(keyword, script->job, dialect_check_stack(dialect, "INCLUDE", script->job)));
  Source source = {module->text, .module = module->name, .caller = keyword->source, .call = keyword->text,
                   .is_library = true};
  Script inner = {script->connection, script->job, script->schema, module->name, .is_repeat = script->is_repeat};
  char *binding = NULL;
  bool was_checking = dialect->is_checking;
  dialect->is_checking = true;
  int rc = run_statements(&inner, &source);
  dialect->is_checking = was_checking;
  script->used_profile |= inner.used_profile;
  if (!rc && inner.used_profile) rc = token_locate(keyword, script->job, current_binding(&inner, &binding));
  if (!rc)
    rc = registry_put((Entry){KIND_MODULE, module->name}, binding ? binding : UNBOUND, module->name, script->job);
  sqlite3_free(binding);
  return rc;
}

static int include_module(Script *script, const Module *module, const Token *keyword);

static bool includes(const Module *module, const Module *other) {
  static const char words[] = "INCLUDE PERFETTO MODULE ";
  for (const char *at = module->text; (at = strstr(at, words));) {
    at += strlen(words);
    if (text_starts_with(at, other->name) && at[strlen(other->name)] == ';') return true;
  }
  return false;
}

/* Runs the modules that include `rebound` again, now that it reads another profile. Otherwise their views, and their
 * tables that are not filled yet, would mix two profiles. */
static int rebind_dependents(const Script *script, const Module *rebound, const Token *keyword) {
  Script repeat = {script->connection, script->job, script->schema, "", .is_repeat = true};
  for (const Module *module = library_modules; module->name; module++) {
    char *bound = NULL;
    if (includes(module, rebound)) TRY(registry_get((Entry){KIND_MODULE, module->name}, "text", &bound, script->job));
    int rc = bound ? include_module(&repeat, module, keyword) : SQLITE_OK;
    sqlite3_free(bound);
    TRY(rc);
  }
  return SQLITE_OK;
}

static int include_module(Script *script, const Module *module, const Token *keyword) {
  char *bound, *binding = NULL;
  if (!strcmp(module->name, PRELUDE)) return SQLITE_OK;
  TRY(registry_get((Entry){KIND_MODULE, module->name}, "text", &bound, script->job));
  int rc = bound && *bound ? token_locate(keyword, script->job, current_binding(script, &binding)) : SQLITE_OK;
  bool was_included = bound, is_current = bound && !strcmp(bound, binding ? binding : UNBOUND);
  sqlite3_free(bound);
  sqlite3_free(binding);
  if (rc || is_current) return rc;
  TRY(run_module(script, module, keyword));
  return was_included ? rebind_dependents(script, module, keyword) : SQLITE_OK;
}

/* Sets *schema to the one that has this binding, or NULL. */
static int find_bound_schema(sqlite3 *db, const char *bound, const char **schema) {
  for (int i = 0; (*schema = sqlite3_db_name(db, i)); i++) {
    char *binding = schema_binding(db, *schema);
    if (!binding) return SQLITE_NOMEM;
    bool matches = !strcmp(binding, bound);
    sqlite3_free(binding);
    if (matches) break;
  }
  return SQLITE_OK;
}

static int include_again(const Script *script, const Module *module, const Token *place) {
  Script repeat = {script->connection, script->job, .module = "", .is_repeat = true};
  char *bound;
  TRY(registry_get((Entry){KIND_MODULE, module->name}, "text", &bound, script->job));
  if (!bound) return SQLITE_OK;
  int rc = find_bound_schema(script->job->db, bound, &repeat.schema);
  sqlite3_free(bound);
  if (!repeat.schema) repeat.schema = script->schema;
  return rc ? rc : run_module(&repeat, module, place);
}

int include_all_again(Script *script, const char *first, const Token *place) {
  for (int round = 0; round < 2; round++) {
    for (const Module *module = library_modules; module->name; module++) {
      bool is_first = first && !strcmp(module->name, first);
      if (is_first == (round == 0)) TRY(include_again(script, module, place));
    }
  }
  return SQLITE_OK;
}

/* `pattern` is a module's name, "prefix.*" or "*". */
static int include_matching(Script *script, const char *pattern, const Token *keyword) {
  bool is_wildcard = !strcmp(pattern, "*") || text_ends_with(pattern, ".*"), found = false;
  int size = (int)strlen(pattern) + (is_wildcard ? -1 : 1);
  for (const Module *module = library_modules; module->name; module++) {
    if (sqlite3_strnicmp(module->name, pattern, size) != 0) continue;
    found = true;
    TRY(include_module(script, module, keyword));
  }
  if (found) return SQLITE_OK;
  return token_fail(keyword, script->job,
                    "unknown module %s; SELECT DISTINCT module FROM perfetto_stdlib lists the modules", pattern);
}

int include_run(Script *script, Span statement) {
  Span rest = {statement.at + 1, statement.end};
  bool is_valid = span_accept(&rest, "PERFETTO") && span_accept(&rest, "MODULE") && (rest.end - rest.at) % 2;
  sqlite3_str *name = sqlite3_str_new(NULL);
  for (const Token *token = rest.at; is_valid && token != rest.end; token++) {
    is_valid = (token - rest.at) % 2 ? token_is(token, ".") : token->kind == TOKEN_WORD || token_is(token, "*");
    sqlite3_str_append(name, token->text, (int)token->size);
  }
  char *pattern = sqlite3_str_finish(name);
  int rc = !is_valid ? token_fail(statement.at, script->job,
                                  "write INCLUDE PERFETTO MODULE a.b; with a semicolon after the name")
           : pattern ? include_matching(script, pattern, statement.at)
                     : SQLITE_NOMEM;
  sqlite3_free(pattern);
  return rc;
}
