#include "ext/perfetto/view_reads.h"

#include "ext/perfetto/registry.h"

typedef struct {
  Span query;
  const Connection *connection;
  Job *job;
  bool needs_temp;
  ARRAY(bool) in_from; /* for each open parenthesis, whether a comma there leads to a table */
  Arena names;
} Reader;

int schema_has_relation(const char *schema, const char *name, bool *has, Job *job) {
  char *found;
  TRY(job_query(job, &found,
                "SELECT 1 FROM \"%w\".sqlite_master WHERE type IN ('table', 'view') AND name = %Q COLLATE NOCASE",
                schema, name));
  *has = found;
  sqlite3_free(found);
  return SQLITE_OK;
}

static int judge_schema(Reader *reader, const char *schema) {
  reader->needs_temp = !sqlite3_stricmp(schema, "temp");
  if (reader->needs_temp || !sqlite3_stricmp(schema, "main") || sqlite3_txn_state(reader->job->db, schema) < 0)
    return SQLITE_OK;
  return schema_has_relation(schema, "perf_sample", &reader->needs_temp, reader->job);
}

static int judge_table(Reader *reader, const char *name) {
  const char *schema;
  for (int i = 0; (schema = sqlite3_db_name(reader->job->db, i)); i++) {
    bool has;
    TRY(schema_has_relation(schema, name, &has, reader->job));
    if (has) return judge_schema(reader, schema);
  }
  char *function;
  TRY(registry_get((Entry){definition_kind_name(DEFINE_TABLE_FUNCTION), name}, "name", &function, reader->job));
  reader->needs_temp = function || connection_table_yields(reader->connection, name);
  sqlite3_free(function);
  return SQLITE_OK;
}

static int judge_function(Reader *reader, const char *name) {
  char *found;
  int rc = job_query(reader->job, &found, "SELECT 1 FROM pragma_function_list WHERE name = lower(%Q) AND flags & %d",
                     name, SQLITE_DIRECTONLY);
  if (rc) return rc == SQLITE_ERROR ? SQLITE_OK : rc; /* SQLite may be built without the list */
  reader->needs_temp = found;
  sqlite3_free(found);
  return SQLITE_OK;
}

/* Whether the query has "name [(columns)] AS [NOT] [MATERIALIZED] (". */
static bool is_common_table(Span query, const Token *name) {
  for (; query.at != query.end; query.at++) {
    if (query.at->size != name->size || sqlite3_strnicmp(query.at->text, name->text, (int)name->size) != 0) continue;
    Span rest = {query.at + 1, query.end};
    if (span_accept(&rest, "(")) {
      while (rest.at != rest.end && !span_accept(&rest, ")")) rest.at++;
    }
    if (!span_accept(&rest, "AS")) continue;
    span_accept(&rest, "NOT");
    span_accept(&rest, "MATERIALIZED");
    if (span_accept(&rest, "(")) return true;
  }
  return false;
}

static int judge_name(Reader *reader, const Token *token, bool is_table) {
  Span after = {token + 1, reader->query.end};
  if (!is_table && !span_accept(&after, "(")) return SQLITE_OK;
  const char *name = token_name(token, &reader->names);
  if (!name) return SQLITE_NOMEM;
  if (!is_table) return judge_function(reader, name);
  if (span_accept(&after, ".")) return judge_schema(reader, name);
  TRY(judge_table(reader, name));
  if (reader->needs_temp && is_common_table(reader->query, token)) reader->needs_temp = false;
  return SQLITE_OK;
}

static bool ends_tables(const Token *token) {
  static const char *const words[] = {"SELECT", "VALUES", "WITH", "WHERE", "GROUP", "WINDOW", "ORDER", "LIMIT"};
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    if (token_is(token, words[i])) return true;
  }
  return false;
}

/* Only the place of a word tells a table from a column of the same name. */
static int read_names(Reader *reader) {
  bool is_table = false, in_from = false;
  const Token *first = reader->query.at;
  for (const Token *token = first; token != reader->query.end && !reader->needs_temp; token++) {
    if (token_is(token, "(")) {
      TRY(array_push(&reader->in_from, in_from));
      in_from = is_table = is_table && !token_is(token - 1, "IN");
      continue;
    }
    bool starts_tables = token_is(token, "FROM") && token != first && !token_is(token - 1, "DISTINCT");
    if (token_is(token, ")") && reader->in_from.count) {
      in_from = reader->in_from.items[--reader->in_from.count];
    } else if (starts_tables || ends_tables(token)) {
      in_from = starts_tables;
    } else if (token_is_name(token)) {
      TRY(judge_name(reader, token, is_table));
    }
    is_table = starts_tables || token_is(token, "JOIN") || token_is(token, "IN") || (in_from && token_is(token, ","));
  }
  return SQLITE_OK;
}

int view_needs_temp(const Script *script, Span query, bool *needs_temp) {
  Reader reader = {query, script->connection, script->job};
  int rc = read_names(&reader);
  *needs_temp = reader.needs_temp;
  array_free(&reader.in_from);
  arena_free(&reader.names);
  return rc;
}
