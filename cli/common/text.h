/* Builds and compares text. A result is never NULL, since running out of memory ends the command. Free it with
 * sqlite3_free. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The format is SQLite's, with %q, %Q and %w. */
char *text_format(const char *format, ...);

/* Like sqlite3_str_finish, but empty text gives "" instead of NULL. */
char *text_finish(sqlite3_str *text);

/* Prints on standard output what text_append_visible makes of the text, so that it cannot command a terminal. */
void text_print_visible(const char *text, const char *kept);

bool text_equals(const char *text, const char *other);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Gives what follows an option's dashes. As in the sqlite3 shell, one dash does as well as two. */
static inline const char *option_name(const char *word) { return word + (word[1] == '-' ? 2 : 1); }
