#include "cli/shell/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/common/extension.h"
#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/common/warnings.h"
#include "cli/common/wrap.h"

extern const char cli_shell_wrapped_sql[];

/* An SQL expression that turns the column `line` into a dot command that prints it. */
#define PRINT_LINE "'.print \"' || replace(replace(replace(line, '\\', '\\\\'), '\"', '\\\"'), char(10), '\\n') || '\"'"

/* Puts the content in a file in memory, which the shell inherits. Gives the path under which the shell can open it. */
static char *memory_file(const char *content) {
  int created = memfd_create("perfsql", 0);
  /* The descriptor must not be 0, 1 or 2, which are free if a standard stream is closed. */
  int file = created < 0 ? -1 : fcntl(created, F_DUPFD, STDERR_FILENO + 1);
  if (file < 0 || write(file, content, strlen(content)) != (ssize_t)strlen(content))
    fail("cannot make a file in memory: %s", strerror(errno));
  close(created);
  return text_format("/dev/fd/%d", file);
}

Setup setup_new(void) {
  Setup setup = {sqlite3_str_new(NULL), memory_file("")};
  sqlite3_str_appendall(setup.text, ".load \"");
  for (const char *at = extension_path(); *at; at++)
    sqlite3_str_appendf(setup.text, strchr("\\\"\n", *at) ? "\\%03o" : "%c", *at);
  sqlite3_str_appendall(setup.text, "\"\n");
  return setup;
}

/* Makes the shell print the query's column `line`, and then run the dot command `ending`. Nothing happens if there are
 * no rows. The query writes .print commands to a file that the shell then reads, so the output mode in the user's
 * .sqliterc has no effect. */
static void add_printing(Setup *setup, const char *query, const char *stream, const char *ending) {
  int width = wrap_width(text_equals(stream, "stdout") ? STDOUT_FILENO : STDERR_FILENO);
  if (width) query = text_format(cli_shell_wrapped_sql, width, query);
  sqlite3_str_appendf(setup->text,
                      "SELECT 1 WHERE writefile(%Q, coalesce((SELECT '.output %s' || char(10) || group_concat(%s, "
                      "char(10)) || char(10) || %Q FROM (\n%s)), '')) < 0;\n.read %s\n",
                      setup->scratch, stream, PRINT_LINE, ending, query, setup->scratch);
}

void setup_add_checked(Setup *setup, const char *sql) {
  /* The limit keeps SQLite from calling the function once for each use of the column. */
  char *query = text_format(
      "SELECT iif(error GLOB 'perfsql: *', '', 'perfsql: ') || error AS line "
      "FROM (SELECT perfsql_try(%Q) AS error LIMIT 1 OFFSET 0)",
      sql);
  add_printing(setup, query, "stderr", text_format(".exit %d", EXIT_ERROR));
}

void setup_add_warnings(Setup *setup, const char *schema, bool is_prompt) {
  add_printing(setup, warnings_sql(schema, !is_prompt), is_prompt ? "stdout" : "stderr", ".output");
}

static void add_hint(Setup *setup, const char *format, const char *schema) {
  sqlite3_str_appendf(setup->text, ".print \"  %z\"\n", text_format(format, schema));
}

void setup_add_hints(Setup *setup, const Words *schemas) {
  const char *last = schemas->items[schemas->count - 1];
  sqlite3_str_appendall(setup->text, ".print Try:\n");
  add_hint(setup, "SELECT event, function, self_pct, total_pct FROM %s.perf_report WHERE self_pct >= 1;", last);
  add_hint(setup,
           "SELECT writefile('flame-' || event_id || '.svg', perf_flamegraph(stack, period, event)) "
           "FROM %s.perf_script GROUP BY event_id;",
           last);
  add_hint(setup, "SELECT * FROM %s.perf_health;", last);
  if (schemas->count > 1)
    add_hint(setup, "SELECT event, function, delta_period FROM perf_diff('old', '%s') WHERE abs(z_period) > 3;", last);
  sqlite3_str_appendall(setup->text, ".print \"At this prompt, PerfettoSQL goes through a function:\"\n");
  add_hint(setup, "SELECT perfetto_exec('INCLUDE PERFETTO MODULE linux.perf.samples', '%s');", last);
}

/* Under -bail, some versions of the shell stop after any SQL that is given to -cmd, so it is read as a file. */
char *setup_finish(Setup *setup) { return text_format(".read %s", memory_file(text_finish(setup->text))); }
