#include "ext/perfetto/objects.h"

#include <stdlib.h>

#include "ext/perfetto/dialect.h"
#include "ext/perfetto/shadow.h"

#define MARK "/*perfetto:"
#define OURS "temp.sqlite_master WHERE instr(sql, '" MARK "')"
#define NAMED " AND name = %Q COLLATE NOCASE"

static int find_sql(const char *name, char **sql, Job *job) {
  return job_query(job, sql, "SELECT sql FROM " OURS NAMED, name);
}

int object_module(const char *name, char **module, Job *job) {
  TRY(find_sql(name, module, job));
  if (*module) {
    const char *start = strstr(*module, MARK) + strlen(MARK);
    size_t size = strcspn(start, "*");
    ((char *)memmove(*module, start, size))[size] = '\0';
  }
  return SQLITE_OK;
}

int object_owner(const char *name, char **module, Job *job) {
  TRY(object_module(name, module, job));
  if (*module) return SQLITE_OK;
  const char *schema;
  for (int i = 0; (schema = sqlite3_db_name(job->db, i)); i++) {
    char *type;
    TRY(job_query(job, &type,
                  "SELECT type FROM \"%w\".sqlite_master WHERE type IN ('table', 'view')" NAMED
                  " AND NOT (%d AND EXISTS (SELECT 1 FROM \"%w\".sqlite_master WHERE name = 'perf_sample'))",
                  schema, name, name_is_later_table(name), schema));
    int rc = type ? job_fail(job, "%s would hide the %s %s.%s, which already exists; choose another name", name, type,
                             schema, name)
                  : SQLITE_OK;
    sqlite3_free(type);
    TRY(rc);
  }
  return SQLITE_OK;
}

static bool is_view(const char *sql) { return text_starts_with(sql, "CREATE VIEW "); }

static int drop(const char *name, const char *sql, Job *job) {
  return job_exec(job, "DROP %s temp.\"%w\"", is_view(sql) ? "VIEW" : "TABLE", name);
}

/* `sql` is as sqlite_master has it, without the schema. */
static int create(const char *sql, Job *job) {
  const char *name = strchr(sql, '"');
  return name ? job_exec(job, "%.*stemp.%s", (int)(name - sql), sql, name) : SQLITE_ERROR;
}

static int check_readable(const char *name, Job *job) {
  sqlite3_stmt *statement;
  TRY(job_prepare(job, &statement, "SELECT * FROM temp.\"%w\"", name));
  return sqlite3_finalize(statement);
}

/* Replaces an object, and undoes that by hand after a failure. A savepoint would be simpler, but rolling one back
 * aborts the user's running queries. */
static int swap(const char *name, const char *old_sql, const char *sql, Job *job) {
  if (old_sql) TRY(drop(name, old_sql, job));
  int rc = create(sql, job);
  Job undo = {job->db};
  if (!rc && (rc = check_readable(name, job))) drop(name, sql, &undo);
  if (rc && old_sql) create(old_sql, &undo);
  sqlite3_free(undo.message);
  return rc;
}

/* Frees `sql`, for which NULL means out of memory. */
static int put(const char *name, char *sql, Job *job) {
  char *old_sql = NULL;
  int rc = sql ? find_sql(name, &old_sql, job) : SQLITE_NOMEM;
  if (!rc) rc = swap(name, old_sql, sql, job);
  sqlite3_free(old_sql);
  sqlite3_free(sql);
  return rc;
}

int object_put_view(const char *name, const char *query, const char *module, Job *job) {
  return put(name, sqlite3_mprintf("CREATE VIEW \"%w\" AS " MARK "%s*/ %s", name, module, query), job);
}

int object_put_table(const char *name, int64_t table_id, const char *module, Job *job) {
  return put(name,
             sqlite3_mprintf("CREATE VIRTUAL TABLE \"%w\" USING " STORED_MODULE_NAME "(%lld " MARK "%s*/)", name,
                             (long long)table_id, module),
             job);
}

/* As in SQLite, a script's plain view may name what does not exist yet. */
int object_put_plain(const char *name, bool makes_view, const char *rest, const char *module, Job *job) {
  char *sql =
      sqlite3_mprintf("CREATE %s \"%w\" " MARK "%s*/ %s", makes_view ? "VIEW" : "VIRTUAL TABLE", name, module, rest);
  if (*module || !sql) return put(name, sql, job);
  int rc = create(sql, job);
  sqlite3_free(sql);
  return rc;
}

int object_drop(const char *name, Job *job) {
  char *sql;
  TRY(find_sql(name, &sql, job));
  int rc = sql ? drop(name, sql, job) : SQLITE_OK;
  sqlite3_free(sql);
  return rc;
}

int objects_drop_module(const char *module, Job *job) {
  for (;;) {
    char *name;
    TRY(job_query(job, &name, "SELECT name FROM " OURS " AND instr(sql, '" MARK "%q*/')", module));
    if (!name) return SQLITE_OK;
    int rc = object_drop(name, job);
    sqlite3_free(name);
    TRY(rc);
  }
}

int objects_drop_broken_views(Job *job) {
  char *name = NULL;
  int rc;
  do {
    char *previous = name;
    rc = job_query(job, &name, "SELECT min(name) FROM " OURS " AND type = 'view' AND name > '%q'",
                   previous ? previous : "");
    sqlite3_free(previous);
    if (!rc && name && (rc = check_readable(name, job)) == SQLITE_ERROR) rc = object_drop(name, job);
  } while (!rc && name);
  sqlite3_free(name);
  return rc;
}

int object_table_id(const char *name, int64_t *table_id, Job *job) {
  static const char call[] = "\" USING " STORED_MODULE_NAME "(";
  char *sql;
  TRY(find_sql(name, &sql, job));
  const char *found = sql && !is_view(sql) ? strstr(sql, call) : NULL;
  *table_id = found ? strtoll(found + strlen(call), NULL, 10) : 0;
  sqlite3_free(sql);
  return SQLITE_OK;
}

int object_table_is_used(int64_t table_id, bool *is_used, Job *job) {
  char *name;
  TRY(job_query(job, &name, "SELECT name FROM " OURS " AND instr(sql, '" STORED_MODULE_NAME "(%lld ')",
                (long long)table_id));
  *is_used = name;
  sqlite3_free(name);
  return SQLITE_OK;
}

/* Any change to the temp schema makes SQLite compile its statements again. */
int statements_expire(Job *job) {
  return job_exec(job, "CREATE TEMP VIEW IF NOT EXISTS _perfetto_change AS SELECT 1; DROP VIEW temp._perfetto_change");
}
