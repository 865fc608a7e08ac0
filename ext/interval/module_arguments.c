#include "ext/interval/module_arguments.h"

#include <errno.h>
#include <stdlib.h>

#include "ext/core/sql_text.h"

/* Takes a name and the blanks after it. Gives SQLITE_ERROR, without a message, if there is no name. */
static int take_name(const char **at, Arena *names, const char **name) {
  const char *start = *at;
  bool is_quoted = sql_is_quote(*start);
  const char *end = is_quoted ? sql_skip_quoted(start) : sql_skip_word(start);
  if (!end || end == start) return SQLITE_ERROR;
  size_t size = (size_t)(end - start);
  *name = is_quoted ? sql_unquote(start, size, names) : arena_copy(names, start, size);
  *at = sql_skip_blanks(end);
  return *name ? SQLITE_OK : SQLITE_NOMEM;
}

static int take_side(const char *at, Arena *names, SideName *side) {
  TRY(take_name(&at, names, &side->table));
  if (*at == '.') {
    at = sql_skip_blanks(at + 1);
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
  int rc = take_side(sql_skip_blanks(text), names, side);
  if (rc != SQLITE_ERROR) return rc;
  return job_fail(job,
                  "'%s' is not a side of a span join; write the name of a table or view, and then either nothing or "
                  "PARTITIONED and one column",
                  text);
}

bool argument_read_integer(const char *text, int64_t *integer) {
  char *end;
  errno = 0;
  *integer = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
  return !errno && end != text && !*sql_skip_blanks(end);
}
