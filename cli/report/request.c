#include "cli/report/request.h"

#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/profile_options.h"
#include "cli/common/text.h"

#define DIGITS "0123456789"

static const struct {
  const char *name, *short_name;
  bool needs_value;
  const char *joiner; /* It joins the values of an option that may be repeated. */
} options[OPTION_COUNT] = {
    [OPTION_INPUT] = {"input", "i", true, "\n"},
    [OPTION_SQL] = {"sql"},
    [OPTION_CSV] = {"csv"},
    [OPTION_JSON] = {"json"},
    [OPTION_LIMIT] = {"limit", "n", true},
    [OPTION_EVENT] = {"event", "e", true, ","},
    [OPTION_COMM] = {"comm", NULL, true, ","},
    [OPTION_PID] = {"pid", "p", true, ","},
    [OPTION_TIME] = {"time", NULL, true},
    [OPTION_UNDER] = {"under", NULL, true},
    [OPTION_OFF_CPU] = {"off-cpu"},
    [OPTION_WHERE] = {"where", NULL, true, ") AND ("},
    [OPTION_BY] = {"by", NULL, true, ","},
    [OPTION_CHILDREN] = {"children"},
    [OPTION_MIN_PCT] = {"min-pct", NULL, true},
    [OPTION_DEPTH] = {"depth", NULL, true},
    [OPTION_ALL] = {"all"},
    [OPTION_CACHE_LINES] = {"cache-lines"},
    [OPTION_OUTPUT] = {"output", "o", true},
    [OPTION_REVERSE] = {"reverse"},
    [OPTION_TITLE] = {"title", NULL, true},
    [OPTION_FORMAT] = {"format", NULL, true},
    [OPTION_FAIL_ABOVE] = {"fail-above", NULL, true},
    [OPTION_FLAMEGRAPH] = {"flamegraph", NULL, true},
    [OPTION_HELP] = {"help", "h"},
};

static const char *spelling(Option option) {
  return option == OPTION_LIMIT ? "-n" : text_format("--%s", options[option].name);
}

/* Gives OPTION_COUNT if no option has this name. */
static Option find_option(const char *name) {
  for (Option option = 0; option < OPTION_COUNT; option++) {
    const char *short_name = options[option].short_name;
    if (text_equals(name, options[option].name) || (short_name && text_equals(name, short_name))) return option;
  }
  return OPTION_COUNT;
}

bool request_option_takes_value(const char *word) {
  Option option = find_option(option_name(word));
  return option != OPTION_COUNT && options[option].needs_value;
}

static void set_option(Request *request, Option option, const char *value) {
  const char *earlier = request->values[option];
  if (options[option].needs_value && !*value) fail("the value of %s is empty", spelling(option));
  if (option == OPTION_WHERE && strstr(value, "--")) value = text_format("%s\n", value); /* to end a comment */
  if (earlier && options[option].needs_value) {
    if (!options[option].joiner) fail("%s is given twice; give it once", spelling(option));
    value = text_format("%s%s%s", earlier, options[option].joiner, value);
  }
  request->values[option] = value;
}

/* Leaves *at on the option's last word. */
static void take_option(Request *request, int argc, char **argv, int *at) {
  const char *word = argv[*at];
  char *name = text_format("%s", option_name(word));
  char *equals = strchr(name, '=');
  const char *value = equals ? equals + 1 : NULL;
  if (equals) *equals = '\0';
  if (name[0] == 'n' && strspn(name + 1, DIGITS)) {
    value = word + strcspn(word, DIGITS);
    name[1] = '\0';
  }
  Option option = find_option(name);
  const char *subcommand = request->subcommand->name;
  if (option == OPTION_COUNT) fail("%s has no option %s; see perfsql help %s", subcommand, word, subcommand);
  if (!((request->subcommand->options | OPTION(SQL) | OPTION(HELP)) & (1U << option)))
    fail("%s does not apply to %s; see perfsql help %s", spelling(option), subcommand, subcommand);
  if (!options[option].needs_value) {
    if (value) fail("%s takes no value", spelling(option));
    value = "";
  } else if (!value) {
    if (*at + 1 == argc) fail("%s needs a value; see perfsql help %s", word, subcommand);
    value = argv[++*at];
  }
  set_option(request, option, value);
}

void request_parse(Request *request, const Subcommand *subcommand, int argc, char **argv) {
  *request = (Request){.subcommand = subcommand, .profile_options = profile_options_new()};
  int operands = 0;
  bool options_ended = false;
  for (int at = 0; at < argc; at++) {
    const char *word = argv[at];
    if (options_ended || word[0] != '-' || !word[1]) {
      if (operands == subcommand->most_operands) {
        fail("%s does not expect '%s'; %ssee perfsql help %s", subcommand->name, word,
             subcommand->options & OPTION(INPUT) ? "name a profile with -i FILE, or " : "", subcommand->name);
      }
      request->operands[operands++] = word;
    } else if (text_equals(word, "--")) {
      options_ended = true;
    } else if (!profile_options_take(request->profile_options, argc, argv, &at)) {
      take_option(request, argc, argv, &at);
    }
    if (request->values[OPTION_HELP]) return;
  }
  if (operands < subcommand->least_operands)
    fail("%s needs %s; see perfsql help %s", subcommand->name, subcommand->operands, subcommand->name);
  if (request->values[OPTION_CSV]) request_refuse(request, OPTION(JSON), "does not go with --csv; give one of them");
  request->format = request->values[OPTION_CSV]    ? DISPLAY_CSV
                    : request->values[OPTION_JSON] ? DISPLAY_JSON
                                                   : DISPLAY_TABLE;
}

bool request_has_any(const Request *request, unsigned set) {
  for (Option option = 0; option < OPTION_COUNT; option++) {
    if ((set & (1U << option)) && request->values[option]) return true;
  }
  return false;
}

void request_refuse(const Request *request, unsigned set, const char *reason) {
  for (Option option = 0; option < OPTION_COUNT; option++) {
    if (request_has_any(request, set & (1U << option))) fail("%s %s", spelling(option), reason);
  }
}

const char *request_count(const Request *request, Option option) {
  const char *value = request->values[option];
  if (value && (value[strspn(value, DIGITS)] || strlen(value) > 18))
    fail("%s needs a whole number, not '%s'", spelling(option), value);
  return value;
}

const char *request_percentage(const Request *request, Option option) {
  const char *value = request->values[option];
  if (!value) return NULL;
  size_t length = strspn(value, DIGITS);
  if (value[length] == '.' && strspn(value + length + 1, DIGITS)) length += 1 + strspn(value + length + 1, DIGITS);
  if (!length || (value[length] && !text_equals(value + length, "%")))
    fail("%s needs a percentage, such as 5 or 0.5, not '%s'", spelling(option), value);
  return text_format("%.*s", (int)length, value);
}

char **list_items(const char *list) {
  char **items = sqlite3_malloc64((strlen(list) + 2) * sizeof *items), *rest = text_format("%s", list);
  if (!items) fail("out of memory");
  size_t count = 0;
  while (rest) items[count++] = strsep(&rest, ",");
  items[count] = NULL;
  return items;
}
