/* Lets the sqlite3 shell run PerfettoSQL: each statement that SQLite would refuse becomes a call of perfetto_exec.
 * All other text, dot commands included, passes unchanged, and every line keeps its number. */
#pragma once

#include <stdio.h>

/* This SQL prints the result of a call of perfetto_exec. There is no result if the call had no query, or if it failed.
 * A newer shell goes on after that failure, and would report the missing result in place of the real error. */
#define DIALECT_SHOW_RESULT \
  "CREATE TEMP VIEW IF NOT EXISTS perfetto_result AS SELECT 1 WHERE 0; SELECT * FROM temp.perfetto_result;"

/* Writes each statement as soon as its last line has been read. */
void dialect_translate(FILE *input, FILE *output, const char *schema);

char *dialect_translate_text(const char *text, const char *schema);
