#include "ext/perfetto/plain.h"

#include "ext/perfetto/objects.h"
#include "ext/perfetto/shadow.h"
#include "ext/perfetto/view_reads.h"

typedef struct {
  Script *script;
  bool drops, is_temp, is_view, is_virtual, is_conditional;
  const Token *place;
  const char *name;
  Span rest;   /* after the name */
  char *owner; /* as object_owner gives it */
  Arena names;
} Plain;

/* Returns false unless the statement creates or drops a table or a view, in temp or without naming a schema. */
static bool parse(Plain *plain) {
  Span *rest = &plain->rest;
  plain->drops = span_accept(rest, "DROP");
  if (!plain->drops && !span_accept(rest, "CREATE")) return false;
  plain->is_temp = span_accept(rest, "TEMP") || span_accept(rest, "TEMPORARY");
  plain->is_virtual = span_accept(rest, "VIRTUAL");
  plain->is_view = span_accept(rest, "VIEW");
  if (!plain->is_view && !span_accept(rest, "TABLE")) return false;
  plain->is_conditional = span_accept(rest, "IF");
  if (plain->is_conditional && !((plain->drops || span_accept(rest, "NOT")) && span_accept(rest, "EXISTS")))
    return false;
  if (rest->end - rest->at > 2 && token_is(rest->at + 1, ".")) {
    plain->is_temp = true;
    if (!span_accept(rest, "temp")) return false;
    rest->at++;
  }
  if (rest->at == rest->end) return false;
  plain->place = rest->at++;
  return token_is_name(plain->place);
}

static bool uses_span_module(Span rest) {
  return span_accept(&rest, "USING") &&
         (span_accept(&rest, "SPAN_JOIN") || span_accept(&rest, "SPAN_LEFT_JOIN") ||
          span_accept(&rest, "SPAN_OUTER_JOIN") || span_accept(&rest, "__intrinsic_window"));
}

static int put(const Plain *plain) {
  Script *script = plain->script;
  char *rest = span_text(plain->rest);
  int rc = rest ? object_put_plain(plain->name, plain->is_view, rest, script->module, script->job) : SQLITE_NOMEM;
  sqlite3_free(rest);
  const char *advice = rc == SQLITE_ERROR && *script->module ? script_blame_missing_profile(script) : NULL;
  return advice ? job_fail(script->job, "%s; %s", job_cause(script->job), advice) : rc;
}

static int create_for_module(Plain *plain) {
  Job *job = plain->script->job;
  int rc = object_owner(plain->name, &plain->owner, job);
  if (rc && rc != SQLITE_ERROR) return rc;
  TRY(shadow_rename(RELATION_NAMES, &plain->name, rc || (plain->owner && !*plain->owner), &plain->names, job));
  return put(plain);
}

static int create_for_script(Plain *plain) {
  Job *job = plain->script->job;
  int rc = object_owner(plain->name, &plain->owner, job);
  if (!rc && !plain->owner) return put(plain);
  if (plain->is_conditional && (!rc || rc == SQLITE_ERROR)) return SQLITE_OK;
  return rc ? rc : job_fail(job, "%s already exists; DROP it first, or choose another name", plain->name);
}

/* If the library has an entry of this name that came after the first release, moves it to its private name. *was_there
 * says whether there was one. */
static int displace(const Plain *plain, bool *was_there) {
  Job *job = plain->script->job;
  char *owner;
  TRY(object_module(plain->name, &owner, job));
  *was_there = owner && *owner && !name_is_released(plain->name, strlen(plain->name));
  int rc = *was_there ? shadow_displace(plain->script, RELATION_NAMES, plain->name, owner, plain->place) : SQLITE_OK;
  sqlite3_free(owner);
  return rc || !*was_there ? rc : object_drop(plain->name, job);
}

/* SQLite refuses to drop an eponymous table such as `cpu`, even with IF EXISTS. A script that drops that name means a
 * table of its own, so if it has none, the statement does nothing. */
static int drops_nothing(const Plain *plain, bool *is_nothing) {
  *is_nothing = false;
  if (!plain->is_conditional || !connection_table_yields(plain->script->connection, plain->name)) return SQLITE_OK;
  const char *schema;
  for (int i = 0; (schema = sqlite3_db_name(plain->script->job->db, i)); i++) {
    bool has;
    TRY(schema_has_relation(schema, plain->name, &has, plain->script->job));
    if (has) return SQLITE_OK;
  }
  *is_nothing = true;
  return SQLITE_OK;
}

static int run(Plain *plain, bool *is_done) {
  bool is_span_table = plain->is_virtual && uses_span_module(plain->rest), was_there;
  if (*plain->script->module) {
    *is_done = !plain->drops && (is_span_table || plain->is_view);
    return *is_done ? create_for_module(plain) : SQLITE_OK;
  }
  if (plain->drops == (plain->rest.at != plain->rest.end)) return SQLITE_OK; /* SQLite reports the syntax */
  TRY(displace(plain, &was_there));
  *is_done = plain->drops ? was_there : is_span_table;
  if (plain->drops) return was_there ? SQLITE_OK : drops_nothing(plain, is_done);
  if (plain->is_view && !plain->is_temp) TRY(view_needs_temp(plain->script, plain->rest, is_done));
  return *is_done ? create_for_script(plain) : SQLITE_OK;
}

int plain_statement_run(Script *script, Span statement, bool *is_done) {
  Plain plain = {script, .rest = statement};
  *is_done = false;
  if (!parse(&plain)) return SQLITE_OK;
  plain.name = token_name(plain.place, &plain.names);
  int rc = plain.name ? token_locate(plain.place, script->job, run(&plain, is_done)) : SQLITE_NOMEM;
  sqlite3_free(plain.owner);
  arena_free(&plain.names);
  return rc;
}
