/* Scans SQL text as SQLite does: blanks, comments, words and quotes. */
#pragma once

#include "vtab/base/arena.h"

static inline bool sql_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool sql_starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (uint8_t)c >= 0x80;
}

static inline bool sql_is_quote(char c) { return c && strchr("'\"`[", c); }

/* Each of these three gives the place just after what it skips.
 * Blanks are white space, comments and byte order marks. */
const char *sql_skip_blanks(const char *at);
const char *sql_skip_word(const char *at);
/* `at` is on the opening quote. Gives NULL if the quote is never closed. */
const char *sql_skip_quoted(const char *at);

/* Copies quoted text to the arena, without its quotes and with each doubled quote made single. Gives NULL when out of
 * memory. */
const char *sql_unquote(const char *quoted, size_t size, Arena *arena);
