/* Builds the script that the sqlite3 shell runs before any of the user's SQL. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "cli/common/words.h"

typedef struct {
  sqlite3_str *text;
  char *scratch; /* the path of a file in memory, where a query writes the dot commands that should follow it */
} Setup;

/* Begins by loading the extension. */
Setup setup_new(void);

/* Runs the SQL. If that fails, the shell prints the bare message and exits with EXIT_ERROR. */
void setup_add_checked(Setup *setup, const char *sql);

/* Prints the profile's warnings: in full on standard output before a prompt, and otherwise briefly on standard
 * error. */
void setup_add_warnings(Setup *setup, const char *schema, bool is_prompt);

/* Prints queries to start from. */
void setup_add_hints(Setup *setup, const Words *schemas);

/* Gives the dot command that runs the script. */
char *setup_finish(Setup *setup);
