/* Builds queries from the templates in queries/, and runs them. Any error ends the command. */
#pragma once

#include "cli/report/request.h"

/* A blank is a place in a template, written ${name}, together with the SQL that fills it. */
typedef struct {
  const char *name, *sql;
} Blank;

/* Gives queries/NAME.sql with each ${blank} filled in. A line with a blank whose SQL is NULL is left out. */
#define QUERY(name, ...) query_fill(cli_report_queries_##name##_sql, (const Blank[]){__VA_ARGS__, {0}})

/* Each file declares the queries that it uses. */
#define DECLARE_QUERY(name) extern const char cli_report_queries_##name##_sql[]

char *query_fill(const char *text, const Blank *blanks);

/* Gives the text as an SQL literal. */
char *quoted(const char *text);

/* Gives `table` or `table(first, second)`, without the arguments that are NULL. */
char *table_call(const char *table, const char *first, const char *second);

sqlite3_stmt *query_prepare(const Request *request, const char *sql);

/* Returns whether there is a row. */
bool query_step(const Request *request, sqlite3_stmt *statement);

bool query_has_rows(const Request *request, const char *sql);

/* Like query_has_rows, but gives false if the profile refuses the query. For example, a profile of unrelated runs
 * refuses queries about scheduling. */
bool query_can_give_rows(const Request *request, const char *sql);

/* Gives the first cell as text, or NULL. */
char *query_text(const Request *request, const char *sql);

/* Prints the query itself, for --sql. */
void query_print(const char *sql);

/* Prints the rows, or with --sql the query. If there are no rows, says why on standard error. */
void query_show(const Request *request, const char *sql, const char *why_empty);
