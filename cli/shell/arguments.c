#include "cli/shell/arguments.h"

#include <string.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/profile_options.h"
#include "cli/common/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define SPACES " \t\n\v\f\r"
#define NO_BREAK_SPACE "\xc2\xa0"

static const char *const with_value[] = {"f", "separator", "nullvalue", "newline", "cmd", "init", NULL};
static const char *const formats[] = {"ascii",    "box",   "column", "csv",  "html",      "json",    "line", "list",
                                      "markdown", "quote", "table",  "tabs", "separator", "newline", NULL};

static bool is_among(const char *word, const char *const *names) {
  if (word[0] != '-') return false;
  while (*names && !text_equals(option_name(word), *names)) names++;
  return *names;
}

bool shell_option_takes_value(const char *word) { return is_among(word, with_value); }

/* A word that begins with a dash may be SQL that begins with a comment. A word with spaces is therefore an option only
 * in the form --name=value. */
static bool is_option(const char *word) {
  if (word[0] != '-' || !word[1]) return false;
  const char *name = word + strspn(word, "-");
  size_t length = strspn(name, LETTERS);
  return !strpbrk(word, SPACES) || (length && name[length] == '=');
}

/* A word is SQL if it names no file, and is a dot command or has spaces. A word that ends in .data or .db is taken for
 * a misspelt path instead. */
static bool is_sql(const char *word) {
  if (!access(word, F_OK)) return false;
  if (word[0] == '.' && word[1] && !word[1 + strspn(word + 1, LETTERS)]) return true;
  return (strpbrk(word, SPACES) || strstr(word, NO_BREAK_SPACE)) && !text_ends_with(word, ".data") &&
         !text_ends_with(word, ".db");
}

static void take_operand(ShellArguments *arguments, const char *word) {
  if (text_equals(word, "-")) word = "/dev/stdin";
  if (!arguments->statements.count && !is_sql(word)) {
    words_add(&arguments->files, word);
  } else { /* The space keeps the shell from taking a comment for an option. */
    words_add(&arguments->statements, word[0] == '-' ? text_format(" %s", word) : word);
  }
}

static void take_option(ShellArguments *arguments, int argc, char **argv, int *at) {
  const char *word = argv[*at], *name = option_name(word), *equals = strchr(name, '=');
  if (text_equals(name, "h") || text_equals(name, "help")) {
    arguments->wants_help = true;
  } else if (text_equals(name, "version")) {
    arguments->wants_version = true;
  } else if (text_equals(name, "no-file")) {
    arguments->wants_no_file = true;
  } else if (text_equals(name, "merge") || text_equals(name, "merge=1")) {
    arguments->merges = true;
  } else if (equals) {
    profile_options_add(arguments->options, text_format("%.*s", (int)(equals - name), name), equals + 1);
  } else if (shell_option_takes_value(word)) {
    if (++*at == argc) fail("%s needs a value; see perfsql --help", word);
    if (text_equals(name, "f")) {
      arguments->script = *argv[*at] ? argv[*at] : NULL;
    } else {
      WORDS_ADD(&arguments->flags, argv[*at - 1], argv[*at]);
    }
  } else if (text_equals(name, "i")) {
    /* This is perf's way to name the file, which follows as an operand. */
  } else if (text_equals(name, "readonly") || !profile_options_take(arguments->options, argc, argv, at)) {
    words_add(&arguments->flags, word);
  }
}

ShellArguments shell_arguments_parse(int argc, char **argv) {
  ShellArguments arguments = {.options = profile_options_new()};
  for (int at = 0; at < argc && !arguments.wants_help && !arguments.wants_version; at++) {
    if (is_option(argv[at])) {
      take_option(&arguments, argc, argv, &at);
    } else {
      take_operand(&arguments, argv[at]);
    }
  }
  return arguments;
}

bool shell_arguments_choose_format(const ShellArguments *arguments) {
  for (size_t i = 0; i < arguments->flags.count; i++)
    if (is_among(arguments->flags.items[i], formats)) return true;
  return false;
}

static bool names_input(const Words *words) {
  for (size_t i = 0; i < words->count; i++)
    if (strstr(words->items[i], "/dev/stdin") || strstr(words->items[i], "/fd/0")) return true;
  return false;
}

bool shell_arguments_name_input(const ShellArguments *arguments) {
  return names_input(&arguments->files) || names_input(&arguments->statements) || names_input(&arguments->flags);
}
