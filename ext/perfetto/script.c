#include "ext/perfetto/script.h"

#include "ext/core/profiles.h"
#include "ext/perfetto/define.h"
#include "ext/perfetto/expand.h"
#include "ext/perfetto/include.h"
#include "ext/perfetto/objects.h"
#include "ext/perfetto/plain.h"

int script_schema(Script *script, const char **schema) {
  script->used_profile = true;
  *schema = script->schema;
  if (*schema || !has_profile(script->job->db)) return SQLITE_OK;
  return find_profile_schema(schema, script->job);
}

const char *script_blame_missing_profile(Script *script) {
  script->missed_profile = script->used_profile && !has_profile(script->job->db);
  return script->missed_profile ? "no profile is attached, so call perf_attach and INCLUDE the module again" : NULL;
}

static bool is_query(Span statement, sqlite3_stmt *prepared) {
  const Token *first = statement.at;
  return sqlite3_stmt_readonly(prepared) &&
         (token_is(first, "SELECT") || token_is(first, "WITH") || token_is(first, "VALUES"));
}

static int run_to_end(sqlite3_stmt *prepared, Job *job) {
  int rc;
  while ((rc = sqlite3_step(prepared)) == SQLITE_ROW) continue;
  return rc == SQLITE_DONE ? SQLITE_OK : job_adopt_error(job, rc);
}

static int publish(const char *query, Job *job) {
  char *owner;
  TRY(object_owner(RESULT_VIEW, &owner, job));
  sqlite3_free(owner);
  return object_put_view(RESULT_VIEW, query, "", job);
}

/* If `published` is not NULL, a query is not run but becomes the result view. */
static int run_sql(Script *script, Span statement, bool *published) {
  Expansion expansion = {script};
  sqlite3_stmt *prepared = NULL;
  bool is_done = false;
  int rc = expansion_run(&expansion, statement);
  if (!rc) rc = plain_statement_run(script, expansion.result, &is_done);
  if (!rc && !is_done) rc = expansion_prepare(&expansion, &prepared);
  if (!rc && !is_done) {
    bool publishes = published && is_query(expansion.result, prepared);
    rc = token_locate(statement.at, script->job,
                      publishes ? publish(expansion.sql, script->job) : run_to_end(prepared, script->job));
    if (publishes) *published = !rc;
  }
  sqlite3_finalize(prepared);
  expansion_free(&expansion);
  return rc;
}

static int run_statement(Script *script, Span statement, bool *published) {
  Span rest = statement;
  if (span_accept(&rest, "INCLUDE")) return include_run(script, statement);
  if (span_accept(&rest, "DROP") && span_accept(&rest, "PERFETTO")) return drop_index_run(script, statement);
  return statement_is_definition(statement) ? define_run(script, statement) : run_sql(script, statement, published);
}

int script_run_statement(Script *script, Span statement) { return run_statement(script, statement, NULL); }

static int fail_as_empty(const Script *script) {
  return job_fail(script->job, "the script has no statement; check that it is more than comments");
}

int script_run(Script *script, const char *text) {
  Source source = {text};
  Tokens tokens = {0};
  bool published = false;
  int rc = statement_read(&source, &text, &tokens, script->job);
  if (!rc && !tokens.count) rc = fail_as_empty(script);
  while (!rc && tokens.count) {
    rc = run_statement(script, span_of(&tokens), text_has_statement(text) ? NULL : &published);
    if (!rc) rc = statement_read(&source, &text, &tokens, script->job);
  }
  array_free(&tokens);
  if (published) return rc;
  /* An earlier script's result view is dropped, so that it is not mistaken for the result of this script. */
  Job cleanup = {script->job->db};
  int dropped = object_drop(RESULT_VIEW, rc ? &cleanup : script->job);
  sqlite3_free(cleanup.message);
  return rc ? rc : dropped;
}

static int expand_last(Script *script, Span statement, const char *rest, char **sql) {
  if (statement_is_definition(statement) || text_has_statement(rest)) {
    return token_fail(statement.at, script->job,
                      "perfetto_expand takes one query; run other statements with perfetto_exec first");
  }
  Expansion expansion = {script};
  int rc = expansion_run(&expansion, statement);
  *sql = expansion.sql;
  expansion.sql = NULL;
  expansion_free(&expansion);
  return rc;
}

int script_expand(Script *script, const char *text, char **sql) {
  Source source = {text};
  Tokens tokens = {0};
  int rc;
  while (!(rc = statement_read(&source, &text, &tokens, script->job)) && tokens.count &&
         token_is(tokens.items, "INCLUDE")) {
    if ((rc = include_run(script, span_of(&tokens)))) break;
  }
  if (!rc) rc = tokens.count ? expand_last(script, span_of(&tokens), text, sql) : fail_as_empty(script);
  array_free(&tokens);
  return rc;
}
