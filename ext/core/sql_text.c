#include "ext/core/sql_text.h"

const char *sql_skip_word(const char *at) {
  while (sql_starts_word(*at) || sql_is_digit(*at) || *at == '$') at++;
  return at;
}

const char *sql_skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\n\f\r");
    if (text_starts_with(at, "\xef\xbb\xbf")) { /* a byte order mark; joined files have them in the middle too */
      at += 3;
    } else if (text_starts_with(at, "--")) {
      at += strcspn(at, "\n");
    } else if (text_starts_with(at, "/*")) {
      const char *end = strstr(at + 2, "*/");
      at = end ? end + 2 : at + strlen(at);
    } else {
      return at;
    }
  }
}

const char *sql_skip_quoted(const char *at) {
  char quote = *at == '[' ? ']' : *at;
  do {
    at = strchr(at + 1, quote);
  } while (at && *++at == quote && quote != ']');
  return at;
}

const char *sql_unquote(const char *quoted, size_t size, Arena *arena) {
  char *name = arena_copy(arena, quoted + 1, size - 2), *out = name;
  if (!name) return NULL;
  for (const char *in = name; *in; in += 1 + (*in == *quoted && *in != '[')) *out++ = *in;
  *out = '\0';
  return name;
}
