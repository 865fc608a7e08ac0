/* Collects the options that say how to read a profile, such as --symfs=DIR, into the text that perf_attach takes as its
 * third argument. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Starts with progress=1 if standard error is a terminal. A later value of an option wins. */
sqlite3_str *profile_options_new(void);

void profile_options_add(sqlite3_str *options, const char *name, const char *value);

/* If argv[*at] is such an option, adds it, leaves *at on its last word and returns true. */
bool profile_options_take(sqlite3_str *options, int argc, char **argv, int *at);
/* Whether the word is such an option, and its value is the next word. */
bool profile_option_takes_value(const char *word);
