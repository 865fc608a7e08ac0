/* perfetto_exec and perfetto_expand, and the prelude's functions. */
#include <stdlib.h>

#include "ext/core/profiles.h"
#include "ext/perfetto/script.h"
#include "ext/perfetto/stored_table.h"

/* The script as SQL, for the caller to free: without a byte order mark, and with the line ends of Unix. */
static int script_argument(Call *call, char **text) {
  sqlite3_value *value = call->arguments[0];
  int type = sqlite3_value_type(value);
  if (type != SQLITE_TEXT && type != SQLITE_BLOB) {
    return job_fail(&call->job, "%s needs SQL as text or a blob, and got %s", call->function->name,
                    type == SQLITE_NULL ? "NULL; readfile() gives that for a file that it cannot open" : "a number");
  }
  const char *bytes = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : sqlite3_value_blob(value);
  size_t size = (size_t)sqlite3_value_bytes(value), kept = 0;
  if (!bytes && (size || type == SQLITE_TEXT)) return SQLITE_NOMEM;
  if (size && memchr(bytes, '\0', size))
    return job_fail(&call->job, "the script holds NUL bytes, as UTF-16 does; save it as UTF-8");
  if (!(*text = sqlite3_malloc64(size + 1))) return SQLITE_NOMEM;
  bool has_line_feeds = size && memchr(bytes, '\n', size);
  for (size_t i = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0; i < size; i++) {
    if (bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n') continue;
    (*text)[kept++] = bytes[i] == '\r' && !has_line_feeds ? '\n' : bytes[i];
  }
  (*text)[kept] = '\0';
  return SQLITE_OK;
}

/* Runs the script, or if `sql` is not NULL, expands it into *sql. */
static int run(Call *call, char **sql) {
  Dialect *dialect = call->connection->dialect;
  Script script = {call->connection, &call->job, .module = ""};
  TRY(call_text(call, 1, "schema", NULL, &script.schema));
  if (script.schema && sqlite3_txn_state(call->job.db, script.schema) < 0) {
    return job_fail(&call->job, "no profile is attached as '%s'; PRAGMA database_list shows the schemas",
                    script.schema);
  }
  TRY(dialect_enter(dialect, call->function->name, &call->job));
  struct BodyCache *outer = dialect->running; /* set aside, since the script may replace the cached functions */
  dialect->running = NULL;
  char *text = NULL;
  int rc = script_argument(call, &text);
  if (!rc) rc = sql ? script_expand(&script, text, sql) : script_run(&script, text);
  sqlite3_free(text);
  dialect->running = outer;
  dialect->depth--;
  return rc;
}

static int perfetto_exec(Call *call) {
  TRY(run(call, NULL));
  return stored_tables_collect(call->connection->dialect, &call->job);
}

static int perfetto_expand(Call *call) {
  char *sql = NULL;
  TRY(run(call, &sql));
  sqlite3_result_text(call->context, sql, -1, sqlite3_free);
  return SQLITE_OK;
}

/* Reads the table rather than the profile, so that any schema that has one will do. */
static int read_bounds(Call *call, const char *expression) {
  const char *schema;
  char *value;
  TRY(call_text(call, 0, "schema", NULL, &schema));
  if (!schema) TRY(find_profile_schema(&schema, &call->job));
  TRY(job_query(&call->job, &value, "SELECT %s FROM \"%w\".trace_bounds", expression, schema));
  if (value) sqlite3_result_int64(call->context, strtoll(value, NULL, 10));
  sqlite3_free(value);
  return SQLITE_OK;
}

static int trace_start(Call *call) { return read_bounds(call, "start_ts"); }
static int trace_end(Call *call) { return read_bounds(call, "end_ts"); }
static int trace_dur(Call *call) { return read_bounds(call, "end_ts - start_ts"); }

const SqlFunction perfetto_functions[] = {
    {"perfetto_exec", 1, 2, DIRECT, perfetto_exec}, {"perfetto_expand", 1, 2, DIRECT, perfetto_expand},
    {"trace_start", 0, 1, DIRECT, trace_start},     {"trace_end", 0, 1, DIRECT, trace_end},
    {"trace_dur", 0, 1, DIRECT, trace_dur},         {0},
};
