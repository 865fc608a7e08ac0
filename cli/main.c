/* The perfsql command: hands its arguments to a subcommand, or to the sqlite3 shell. */
#include <string.h>
#include <sys/stat.h>

#include "cli/common/connection.h"
#include "cli/common/fail.h"
#include "cli/common/profile_options.h"
#include "cli/common/spelling.h"
#include "cli/common/text.h"
#include "cli/common/words.h"
#include "cli/help/help.h"
#include "cli/record/record.h"
#include "cli/report/request.h"
#include "cli/report/subcommands.h"
#include "cli/shell/arguments.h"
#include "cli/shell/shell.h"

static Words all_subcommands(void) {
  Words names = {0};
  for (size_t i = 0; subcommand_name(i); i++) words_add(&names, subcommand_name(i));
  WORDS_ADD(&names, "record", "help");
  return names;
}

/* Tells whether a file of this name is a profile, which then wins over a subcommand. Reading a pipe would use it up, so
 * a pipe is assumed to be one. */
static bool is_profile(const char *name) {
  struct stat status;
  if (stat(name, &status)) return false;
  if (S_ISFIFO(status.st_mode)) return true;
  sqlite3 *db = connection_open();
  char *trial = text_format("ATTACH 'file:%q?vfs=perf&salvage=1' AS trial; SELECT id FROM trial.perf_event", name);
  bool is_readable =
      (S_ISDIR(status.st_mode) || status.st_size) && sqlite3_exec(db, trial, NULL, NULL, NULL) == SQLITE_OK;
  sqlite3_free(trial);
  sqlite3_close(db);
  return is_readable;
}

static bool is_subcommand(const char *word) {
  return (subcommand_exists(word) || text_equals(word, "record") || text_equals(word, "help")) && !is_profile(word);
}

/* Options may come before the subcommand, so every part of the command is asked. */
static bool takes_value(const char *option) {
  return request_option_takes_value(option) || profile_option_takes_value(option) ||
         record_option_takes_value(option) || shell_option_takes_value(option);
}

/* Gives the index of the first word that is neither an option nor an option's value, or argc if there is none. */
static int first_operand(int argc, char **argv) {
  int at = 1;
  while (at < argc && argv[at][0] == '-' && argv[at][1] && !text_equals(argv[at], "--"))
    at += 1 + takes_value(argv[at]);
  return at < argc ? at : argc;
}

/* A subcommand's own arguments are the words before its name and those after it. */
static int run_subcommand(int argc, char **argv, int at) {
  char *name = argv[at];
  if (text_equals(name, "help")) return help_run(argc - at - 1, argv + at + 1);
  memmove((void *)(argv + 2), (void *)(argv + 1), (size_t)(at - 1) * sizeof *argv);
  return text_equals(name, "record") ? record_run(argc - 2, argv + 2) : subcommand_run(name, argc - 2, argv + 2);
}

/* Fails with advice if the word is a misspelt subcommand, or if a subcommand follows a file. Either would fail later
 * with a less helpful message. */
static void catch_slips(int argc, char **argv, int at) {
  struct stat status;
  if (stat(argv[at], &status)) {
    Words names = all_subcommands();
    const char *meant = spelling_closest(argv[at], &names);
    if (meant) fail("'%s' is neither a file nor a subcommand; did you mean 'perfsql %s'?", argv[at], meant);
    sqlite3_free((void *)names.items);
  } else if (at + 1 < argc && subcommand_exists(argv[at + 1]) && stat(argv[at + 1], &status)) {
    fail("the subcommand comes first, as in: perfsql %s -i %s", argv[at + 1], argv[at]);
  }
}

int main(int argc, char **argv) {
  int at = first_operand(argc, argv);
  if (at < argc && is_subcommand(argv[at])) return run_subcommand(argc, argv, at);
  if (at < argc) catch_slips(argc, argv, at);
  return shell_run(argc - 1, argv + 1);
}
