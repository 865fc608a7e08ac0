#include "ext/interval/module_arguments.h"

#include <errno.h>
#include <stdlib.h>

/* Passes over white space and comments. */
static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\n\f\r");
    if (text_starts_with(at, "--")) {
      at += strcspn(at, "\n");
    } else if (text_starts_with(at, "/*")) {
      const char *end = strstr(at + 2, "*/");
      at = end ? end + 2 : at + strlen(at);
    } else {
      return at;
    }
  }
}

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static bool is_in_name(char letter) {
  return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || is_digit(letter) || letter == '_' || letter == '$' ||
         letter & 0x80;
}

/* The closing quote of the name that begins at `start`, or NULL. A doubled quote stands for one. */
static const char *find_closing_quote(const char *start) {
  if (*start == '[') return strchr(start, ']');
  const char *end = strchr(start + 1, *start);
  while (end && end[1] == *start) end = strchr(end + 2, *start);
  return end;
}

/* Takes a name and the blanks after it. Gives SQLITE_ERROR, without a message, if there is none. */
static int take_name(const char **at, Arena *names, const char **name) {
  const char *start = *at, *end = start;
  bool is_quoted = *start && strchr("\"'`[", *start);
  while (is_in_name(*end)) end++;
  if (is_quoted) end = find_closing_quote(start);
  if (!end || end == start) return SQLITE_ERROR;
  char *copy = arena_take(names, (size_t)(end - start) + 1);
  if (!(*name = copy)) return SQLITE_NOMEM;
  for (const char *from = start + is_quoted; from < end; from++) {
    *copy++ = *from;
    from += is_quoted && *start != '[' && *from == *start;
  }
  *copy = '\0';
  *at = skip_blanks(end + is_quoted);
  return SQLITE_OK;
}

static int take_side(const char *at, Arena *names, SideName *side) {
  TRY(take_name(&at, names, &side->table));
  if (*at == '.') {
    at = skip_blanks(at + 1);
    side->schema = side->table;
    TRY(take_name(&at, names, &side->table));
  }
  if (!*at) return SQLITE_OK;
  const char *keyword;
  TRY(take_name(&at, names, &keyword));
  if (sqlite3_stricmp(keyword, "PARTITIONED")) return SQLITE_ERROR;
  TRY(take_name(&at, names, &side->partition));
  return *at ? SQLITE_ERROR : SQLITE_OK;
}

int argument_read_side(const char *text, Arena *names, SideName *side, Job *job) {
  *side = (SideName){0};
  int rc = take_side(skip_blanks(text), names, side);
  if (rc != SQLITE_ERROR) return rc;
  return job_fail(job,
                  "'%s' is no side of a span join; write the name of a table or view, and then either nothing or "
                  "PARTITIONED and one column",
                  text);
}

bool argument_read_integer(const char *text, int64_t *integer) {
  char *end;
  errno = 0;
  *integer = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
  return !errno && end != text && !*skip_blanks(end);
}
