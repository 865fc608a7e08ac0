/* perfsql record: runs perf record with the flags that the other subcommands need. */
#pragma once

#include <stdbool.h>

int record_run(int argc, char **argv);

/* Whether the word is an option whose value is the next word. */
bool record_option_takes_value(const char *word);
