#include "vtab/base/job.h"

#include <stdarg.h>

#define PREFIX "perfsql: "

/* Messages quote names from files and end up on terminals, so control characters are written as \xNN. */
static char *printable_message(const char *prefix, const char *detail) {
  sqlite3_str *message = sqlite3_str_new(NULL);
  sqlite3_str_appendall(message, prefix);
  for (const uint8_t *at = (const uint8_t *)detail; *at; at++) {
    bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
    at += is_c1;
    if (is_c1 || *at < ' ' || *at == 0x7f) {
      sqlite3_str_appendf(message, "\\x%02x", *at);
    } else {
      sqlite3_str_appendchar(message, 1, (char)*at);
    }
  }
  return sqlite3_str_finish(message);
}

int job_describe(Job *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *detail = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  sqlite3_free(job->message);
  job->message = detail ? printable_message(PREFIX, detail) : NULL;
  sqlite3_free(detail);
  return job->message ? SQLITE_OK : SQLITE_NOMEM;
}

const char *job_cause(const Job *job) {
  if (!job->message) return "";
  return job->message + (text_starts_with(job->message, PREFIX) ? strlen(PREFIX) : 0);
}

/* SQLite 3.40 has no sqlite3_is_interrupted, but its tokenizer looks at the same flag. Blank SQL reaches no trace
 * hook or authorizer. */
int job_poll(const Job *job) {
  return job->db ? sqlite3_exec(job->db, " ", NULL, NULL, NULL) : job->is_cancelled ? SQLITE_INTERRUPT : SQLITE_OK;
}

int job_adopt_error(Job *job, int rc) {
  if (rc == SQLITE_OK || rc == SQLITE_NOMEM) return rc;
  sqlite3_free(job->message);
  const char *text = sqlite3_errmsg(job->db);
  bool is_printable = !*text || text_starts_with(text, PREFIX); /* our own messages keep their line breaks */
  job->message = is_printable ? sqlite3_mprintf("%s", text) : printable_message("", text);
  return job->message ? rc : SQLITE_NOMEM;
}

int job_exec(Job *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  int rc = sql ? sqlite3_exec(job->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return job_adopt_error(job, rc);
}

static int prepare(Job *job, sqlite3_stmt **statement, const char *format, va_list arguments) {
  char *sql = sqlite3_vmprintf(format, arguments);
  *statement = NULL;
  int rc = sql ? sqlite3_prepare_v2(job->db, sql, -1, statement, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return job_adopt_error(job, rc);
}

int job_prepare(Job *job, sqlite3_stmt **statement, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int rc = prepare(job, statement, format, arguments);
  va_end(arguments);
  return rc;
}

int job_query(Job *job, char **text, const char *format, ...) {
  sqlite3_stmt *statement;
  va_list arguments;
  va_start(arguments, format);
  int rc = prepare(job, &statement, format, arguments);
  va_end(arguments);
  *text = NULL;
  TRY(rc);
  rc = sqlite3_step(statement);
  if (rc != SQLITE_ROW && rc != SQLITE_DONE) {
    rc = job_adopt_error(job, rc);
  } else if (sqlite3_column_type(statement, 0) == SQLITE_NULL) {
    rc = SQLITE_OK;
  } else {
    const unsigned char *value = sqlite3_column_text(statement, 0);
    rc = value && (*text = sqlite3_mprintf("%s", value)) ? SQLITE_OK : SQLITE_NOMEM;
  }
  sqlite3_finalize(statement);
  return rc;
}

void job_end_function(Job *job, int rc, sqlite3_context *context) {
  if (rc == SQLITE_NOMEM) {
    sqlite3_result_error_nomem(context);
  } else if (rc) {
    sqlite3_result_error(context, job->message ? job->message : sqlite3_errstr(rc), -1);
    sqlite3_result_error_code(context, rc);
  }
  sqlite3_free(job->message);
  job->message = NULL;
}

int job_end_table(Job *job, int rc, sqlite3_vtab *table) {
  if (rc) {
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = job->message;
  } else {
    sqlite3_free(job->message);
  }
  job->message = NULL;
  return rc;
}
