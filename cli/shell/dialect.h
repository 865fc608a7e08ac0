/* Lets the sqlite3 shell run PerfettoSQL: each statement that SQLite would refuse becomes a call of perfetto_exec.
 * All other text, dot commands included, passes unchanged, and every line keeps its number. */
#pragma once

#include <stdio.h>

/* Writes each statement as soon as its last line has been read. */
void dialect_translate(FILE *input, FILE *output, const char *schema);

char *dialect_translate_text(const char *text, const char *schema);
