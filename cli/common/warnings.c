#include "cli/common/warnings.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/common/wrap.h"

extern const char cli_common_warnings_sql[];

char *warnings_sql(const char *schema, bool is_brief) {
  return text_format(cli_common_warnings_sql, is_brief, schema, schema);
}

static int print_line(void *unused, int count, char **values, char **names) {
  (void)unused, (void)count, (void)names;
  if (values[0]) wrap_print(values[0]);
  return 0;
}

void warnings_print(sqlite3 *db, const char *schema) {
  if (!isatty(STDERR_FILENO)) return;
  char *sql = warnings_sql(schema, true);
  fflush(stdout);
  if (sqlite3_exec(db, sql, print_line, NULL, NULL)) fail("%s", sqlite3_errmsg(db));
  sqlite3_free(sql);
}
