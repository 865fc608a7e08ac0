/* Parses a command line that has no subcommand. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "cli/common/words.h"

typedef struct {
  Words files, statements;
  Words flags;          /* for the sqlite3 shell */
  sqlite3_str *options; /* for perf_attach */
  const char *script;
  bool merges, wants_no_file, wants_help, wants_version;
} ShellArguments;

ShellArguments shell_arguments_parse(int argc, char **argv);

/* Whether the word is an option whose value is the next word. */
bool shell_option_takes_value(const char *word);

/* Whether the user chose an output format, such as -csv or -box. */
bool shell_arguments_choose_format(const ShellArguments *arguments);

/* Whether a file, a statement or a flag names standard input. */
bool shell_arguments_name_input(const ShellArguments *arguments);
