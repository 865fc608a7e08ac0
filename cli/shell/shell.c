#include "cli/shell/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/connection.h"
#include "cli/common/fail.h"
#include "cli/common/input.h"
#include "cli/common/process.h"
#include "cli/common/profile_options.h"
#include "cli/common/text.h"
#include "cli/help/help.h"
#include "cli/shell/arguments.h"
#include "cli/shell/dialect.h"
#include "cli/shell/setup.h"

#define SHELL_REMEDY "install the package sqlite3, whose shell runs your SQL"

static int print_help(void) {
  help_run(0, (char *[]){NULL});
  putchar('\n');
  return help_run(1, (char *[]){"sql", NULL});
}

static int print_version(sqlite3 *db) {
  sqlite3_stmt *query;
  if (sqlite3_prepare_v2(db, "SELECT perfsql_version()", -1, &query, NULL) || sqlite3_step(query) != SQLITE_ROW)
    fail("%s", sqlite3_errmsg(db));
  printf("perfsql %s\n", sqlite3_column_text(query, 0));
  sqlite3_finalize(query);
  return sqlite3_close(db);
}

static bool has_sql(const ShellArguments *arguments) { return arguments->statements.count || arguments->script; }

static void add_default_file(ShellArguments *arguments) {
  if (arguments->files.count || arguments->wants_no_file) return;
  bool expects_text = !has_sql(arguments) || shell_arguments_name_input(arguments);
  const char *path = expects_text ? input_default_beside_text() : input_default();
  if (text_equals(path, "/dev/stdin") && !has_sql(arguments) && !arguments->flags.count)
    fail(
        "standard input holds a recording, so give SQL or a subcommand too, as in: "
        "perf record -o - ... | perfsql report");
  words_add(&arguments->files, path);
}

/* perf_attach takes the files to merge as one text, with a path on each line. */
static void merge_files(ShellArguments *arguments) {
  sqlite3_str *paths = sqlite3_str_new(NULL);
  for (size_t i = 0; i < arguments->files.count; i++)
    sqlite3_str_appendf(paths, "%s%s", i ? "\n" : "", arguments->files.items[i]);
  arguments->files.count = 0;
  words_add(&arguments->files, text_finish(paths));
  profile_options_add(arguments->options, "merge", "1");
}

/* Adds the statements that attach the files, and gives the names of their schemas. */
static Words attach_files(ShellArguments *arguments, Setup *setup) {
  const Words *files = &arguments->files;
  if (arguments->merges && files->count) merge_files(arguments);
  if (files->count > 2) {
    fail("'%s' is neither SQL nor one of the two files that can be given without --merge; see perfsql --help",
         files->items[2]);
  }
  const char *options = text_finish(arguments->options);
  Words schemas = {0};
  for (size_t i = 0; i < files->count; i++) {
    words_add(&schemas, files->count == 1 ? "perf" : i ? "new" : "old");
    setup_add_checked(setup, connection_attach_sql(files->items[i], schemas.items[i], options));
  }
  return schemas;
}

static char *script_sql(const char *path, const char *schema) {
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode) || access(path, R_OK))
    fail("cannot read the script '%s'; give the path of a regular file", path);
  return text_format("SELECT 1 WHERE perfetto_exec(readfile(%Q), %Q) NOT NULL;\n" DIALECT_SHOW_RESULT, path, schema);
}

/* Forks, and puts a pipe in the place of the child's standard output. Gives the parent the end to read. */
static pid_t fork_writer(int *read_end) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) fail("cannot make a pipe: %s", strerror(errno));
  pid_t child = process_fork();
  if (!child) {
    dup2(ends[1], STDOUT_FILENO);
    close(ends[0]);
  }
  close(ends[1]);
  *read_end = ends[0];
  return child;
}

static void translate_input(const char *schema) {
  int translated;
  if (!fork_writer(&translated)) {
    dialect_translate(stdin, stdout, schema);
    _exit(0);
  }
  dup2(translated, STDIN_FILENO);
  close(translated);
}

/* Copies the shell's output with control characters escaped. Names come from the recording, and the shell prints them
 * as they are. */
static void copy_visibly(int descriptor) {
  FILE *input = fdopen(descriptor, "r");
  if (!input) fail("out of memory");
  char *line = NULL;
  size_t capacity = 0;
  for (ssize_t size; (size = getline(&line, &capacity, input)) > 0;) {
    if (text_ends_with(line, "\r\n")) memcpy(line + size - 2, "\n", sizeof "\n"); /* as -csv may end its rows */
    text_print_visible(line, "\t\n");
  }
  free(line);
  fclose(input);
}

static int run_with_visible_output(const Words *command) {
  int output;
  pid_t shell = fork_writer(&output);
  if (!shell) process_become(command->items, SHELL_REMEDY);
  process_defer_signals(shell);
  copy_visibly(output);
  return process_wait(shell);
}

/* A dot command may start a pager or an editor, which needs the terminal itself. */
static bool may_start_program(const Words *words) {
  for (size_t i = 0; i < words->count; i++) {
    const char *word = words->items[i];
    if (text_starts_with(word, ".sh") || text_starts_with(word, ".sy") || (*word == '.' && strchr(word, '|')))
      return true;
  }
  return false;
}

static void add_greeting(Setup *setup, const Words *schemas, bool is_prompt) {
  if (!is_prompt && !isatty(STDERR_FILENO)) return;
  for (size_t i = 0; i < schemas->count; i++) setup_add_warnings(setup, schemas->items[i], is_prompt);
  if (is_prompt && schemas->count) setup_add_hints(setup, schemas);
}

int shell_run(int argc, char **argv) {
  ShellArguments arguments = shell_arguments_parse(argc, argv);
  if (arguments.wants_help) return print_help();
  sqlite3 *trial = connection_open(); /* The shell would not say why the extension cannot be loaded. */
  if (arguments.wants_version) return print_version(trial);
  sqlite3_close(trial);

  bool has_input = fcntl(STDIN_FILENO, F_GETFD) >= 0, is_prompt = !has_sql(&arguments) && isatty(STDIN_FILENO);
  add_default_file(&arguments);
  Setup setup = setup_new();
  Words schemas = attach_files(&arguments, &setup), command = {0};
  const char *schema = schemas.count ? schemas.items[0] : "main";
  add_greeting(&setup, &schemas, is_prompt);

  WORDS_ADD(&command, "sqlite3", "-bail", "-cmd", setup_finish(&setup));
  if (is_prompt) WORDS_ADD(&command, "-cmd", ".bail off");
  if (is_prompt || (isatty(STDOUT_FILENO) && !shell_arguments_choose_format(&arguments)))
    WORDS_ADD(&command, "-header", "-column");
  words_add_all(&command, arguments.flags.items, arguments.flags.count);
  words_add(&command, ":memory:");
  if (arguments.script) words_add(&command, script_sql(arguments.script, schema));
  for (size_t i = 0; i < arguments.statements.count; i++)
    words_add(&command, dialect_translate_text(arguments.statements.items[i], schema));

  if (has_input && !is_prompt && !has_sql(&arguments) && !shell_arguments_name_input(&arguments))
    translate_input(schema);
  if (!is_prompt && isatty(STDOUT_FILENO) && !may_start_program(&arguments.statements))
    return run_with_visible_output(&command);
  process_become(command.items, SHELL_REMEDY);
}
