/* extract_arg, which looks a field up in perf_args. */
#include "ext/core/profiles.h"

enum { KEY = 1 };

/* The prepared query, which SQLite keeps between rows as long as the key is a constant. */
typedef struct {
  sqlite3_stmt *statement;
  char *schema;
} Lookup;

static void lookup_free(void *pointer) {
  Lookup *lookup = pointer;
  sqlite3_finalize(lookup->statement);
  sqlite3_free(lookup->schema);
  sqlite3_free(lookup);
}

static int lookup_prepare(Lookup *lookup, const char *schema, Job *job) {
  TRY(find_profile_with("perf_args", "extract_arg", &schema, job));
  if (!(lookup->schema = sqlite3_mprintf("%s", schema))) return SQLITE_NOMEM;
  return job_prepare(job, &lookup->statement,
                     "SELECT coalesce(int_value, string_value) FROM \"%w\".perf_args "
                     "WHERE arg_set_id = ?1 AND flat_key = substr(?2, 1, instr(?2 || '[', '[') - 1) AND key = ?2",
                     schema);
}

static int lookup_run(const Lookup *lookup, Call *call) {
  TRY(sqlite3_bind_value(lookup->statement, 1, call->arguments[0]));
  TRY(sqlite3_bind_value(lookup->statement, 2, call->arguments[KEY]));
  if (sqlite3_step(lookup->statement) == SQLITE_ROW)
    sqlite3_result_value(call->context, sqlite3_column_value(lookup->statement, 0));
  return job_adopt_error(&call->job, sqlite3_reset(lookup->statement));
}

static int extract_arg(Call *call) {
  const char *key, *schema;
  if (call_is_null(call, 0)) return SQLITE_OK;
  if (sqlite3_value_type(call->arguments[0]) != SQLITE_INTEGER) {
    return job_fail(&call->job, "argument 1 of extract_arg, %s, is not an integer; pass a column arg_set_id",
                    value_for_message(call->arguments[0]));
  }
  TRY(call_text(call, KEY, "key", NULL, &key));
  TRY(call_text(call, 2, "schema", NULL, &schema));
  TRY(find_profile_schema(&schema, &call->job));
  Lookup *lookup = sqlite3_get_auxdata(call->context, KEY);
  if (lookup && !strcmp(lookup->schema, schema)) return lookup_run(lookup, call);
  if (!(lookup = items_new_filled(1, sizeof *lookup, 0))) return SQLITE_NOMEM;
  int rc = lookup_prepare(lookup, schema, &call->job);
  if (!rc) rc = lookup_run(lookup, call);
  if (rc) lookup_free(lookup);
  if (!rc) sqlite3_set_auxdata(call->context, KEY, lookup, lookup_free);
  return rc;
}

const SqlFunction arg_functions[] = {
    {"extract_arg", 2, 3, DIRECT, extract_arg, .yields = true},
    {0},
};
