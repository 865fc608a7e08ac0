#include "cli/report/query.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/row_limit.h"

static const char *find_blank(const Blank *blanks, const char *name, size_t length) {
  for (; blanks->name; blanks++) {
    if (strlen(blanks->name) == length && strncmp(blanks->name, name, length) == 0) return blanks->sql;
  }
  fail("a query has the unknown blank '%.*s'; this is a bug in perfsql", (int)length, name);
}

/* Returns false if the line has a blank whose SQL is NULL. The SQL that fills a blank is not searched for further
 * blanks, so a user's name may contain "${". */
static bool fill_line(sqlite3_str *line, const char *text, const char *end, const Blank *blanks) {
  for (const char *blank; (blank = memmem(text, (size_t)(end - text), "${", 2));) {
    size_t length = strcspn(blank + 2, "}");
    const char *sql = find_blank(blanks, blank + 2, length);
    if (!sql) return false;
    sqlite3_str_appendf(line, "%.*s%s", (int)(blank - text), text, sql);
    text = blank + length + 3;
  }
  sqlite3_str_append(line, text, (int)(end - text));
  return true;
}

char *query_fill(const char *text, const Blank *blanks) {
  sqlite3_str *query = sqlite3_str_new(NULL);
  for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
    sqlite3_str *line = sqlite3_str_new(NULL);
    if (sqlite3_str_length(query)) sqlite3_str_appendall(line, "\n");
    if (fill_line(line, text, end, blanks)) sqlite3_str_appendall(query, text_finish(line));
  }
  return text_finish(query);
}

char *quoted(const char *text) { return text_format("%Q", text); }

char *table_call(const char *table, const char *first, const char *second) {
  if (first && second) return text_format("%s(%s, %s)", table, first, second);
  if (first || second) return text_format("%s(%s)", table, first ? first : second);
  return text_format("%s", table);
}

static const char *reworded(const char *message, const char *words, const char *replacement) {
  const char *found = strstr(message, words);
  return found ? text_format("%.*s%s%s", (int)(found - message), message, replacement, found + strlen(words)) : message;
}

/* The extension's messages name its tables, which the user of a subcommand has never seen. They are reworded to name
 * the subcommand or the option. */
static _Noreturn void fail_query(const Request *request) {
  const char *message = sqlite3_errmsg(request->db), *name = request->subcommand->name;
  message = reworded(message, text_format("perfsql: perf_%s ", name), text_format("%s ", name));
  message = reworded(message, "perfsql: perf_report_by ", "--by ");
  fail("%s", reworded(message, "; perf_report lists", "; perfsql report --children -n 0 lists"));
}

sqlite3_stmt *query_prepare(const Request *request, const char *sql) {
  sqlite3_stmt *statement;
  if (sqlite3_prepare_v2(request->db, sql, -1, &statement, NULL) == SQLITE_OK) return statement;
  if (!request->values[OPTION_WHERE] || !strstr(sql, request->values[OPTION_WHERE])) fail_query(request);
  fail("%s; --where takes a condition on the columns that perfsql describe perf_script lists",
       sqlite3_errmsg(request->db));
}

bool query_step(const Request *request, sqlite3_stmt *statement) {
  int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE) fail_query(request);
  return status == SQLITE_ROW;
}

bool query_has_rows(const Request *request, const char *sql) {
  sqlite3_stmt *statement = query_prepare(request, sql);
  bool has_rows = query_step(request, statement);
  sqlite3_finalize(statement);
  return has_rows;
}

bool query_can_give_rows(const Request *request, const char *sql) {
  sqlite3_stmt *statement = query_prepare(request, sql);
  int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE && status != SQLITE_ERROR) fail_query(request);
  sqlite3_finalize(statement);
  return status == SQLITE_ROW;
}

char *query_text(const Request *request, const char *sql) {
  sqlite3_stmt *statement = query_prepare(request, sql);
  bool has_text = query_step(request, statement) && sqlite3_column_type(statement, 0) != SQLITE_NULL;
  char *text = has_text ? text_format("%s", sqlite3_column_text(statement, 0)) : NULL;
  sqlite3_finalize(statement);
  return text;
}

void query_print(const char *sql) {
  /* The names of events and functions in it come from the recording. */
  if (isatty(STDOUT_FILENO)) {
    text_print_visible(text_format("%s;\n", sql), "\n");
  } else {
    printf("%s;\n", sql);
  }
}

void query_show(const Request *request, const char *sql, const char *why_empty) {
  sqlite3_stmt *statement = query_prepare(request, sql);
  if (request->values[OPTION_SQL]) {
    query_print(sql);
  } else {
    int rows = display_rows(statement, request->format, &request->clocks);
    if (rows < 0) fail_query(request);
    if (rows == 0) warn("%s", why_empty);
    row_limit_mention();
  }
  sqlite3_finalize(statement);
}
