#include "ext/perfetto/include.h"

#include "ext/core/profiles.h"
#include "ext/perfetto/dialect.h"
#include "ext/perfetto/library.h"
#include "ext/perfetto/registry.h"

/* A module's registry entry says what it is bound to: a schema_binding, or one of these. */
#define UNBOUND ""
#define NO_PROFILE "none"

static int current_binding(Script *script, char **binding) {
  const char *schema;
  TRY(script_schema(script, &schema));
  *binding = schema ? schema_binding(script->job->db, schema) : sqlite3_mprintf(NO_PROFILE);
  return *binding ? SQLITE_OK : SQLITE_NOMEM;
}

/* Without a profile a module's macros are still of use, so what cannot be built is left out until there is one. */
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
  TRY(token_locate(keyword, script->job, dialect_check_stack(script->connection->dialect, "INCLUDE", script->job)));
  Source source = {module->text, .module = module->name, .caller = keyword->source, .call = keyword->text};
  Script inner = {script->connection, script->job, script->schema, module->name};
  char *binding = NULL;
  int rc = run_statements(&inner, &source);
  script->used_profile |= inner.used_profile;
  if (!rc && inner.used_profile) rc = token_locate(keyword, script->job, current_binding(&inner, &binding));
  if (!rc)
    rc = registry_put((Entry){KIND_MODULE, module->name}, binding ? binding : UNBOUND, module->name, script->job);
  sqlite3_free(binding);
  return rc;
}

static int include_module(Script *script, const Module *module, const Token *keyword) {
  char *bound, *binding = NULL;
  if (!strcmp(module->name, PRELUDE)) return SQLITE_OK;
  TRY(registry_get((Entry){KIND_MODULE, module->name}, "text", &bound, script->job));
  int rc = bound && *bound ? token_locate(keyword, script->job, current_binding(script, &binding)) : SQLITE_OK;
  bool is_current = bound && !strcmp(bound, binding ? binding : UNBOUND);
  sqlite3_free(bound);
  sqlite3_free(binding);
  return rc || is_current ? rc : run_module(script, module, keyword);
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
                    "unknown module %s; SELECT DISTINCT module FROM perfetto_stdlib lists those there are", pattern);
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
