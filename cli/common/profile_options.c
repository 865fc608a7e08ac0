#include "cli/common/profile_options.h"

#include <string.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"

static const struct {
  const char *name;
  bool needs_value;
} known[] = {{"symfs", true},    {"kallsyms", true},    {"source", true},    {"threads", true}, {"salvage", false},
             {"inlines", false}, {"debuginfod", false}, {"progress", false}, {"merge", false},  {"readonly", false}};

sqlite3_str *profile_options_new(void) {
  sqlite3_str *options = sqlite3_str_new(NULL);
  if (isatty(STDERR_FILENO)) profile_options_add(options, "progress", "1");
  return options;
}

void profile_options_add(sqlite3_str *options, const char *name, const char *value) {
  sqlite3_str_appendf(options, "&%s=", name);
  for (; *value; value++) sqlite3_str_appendf(options, strchr("%&", *value) ? "%%%02X" : "%c", *value);
}

bool profile_option_takes_value(const char *word) {
  for (size_t i = 0; i < COUNT_OF(known); i++) {
    if (text_equals(option_name(word), known[i].name)) return known[i].needs_value;
  }
  return false;
}

bool profile_options_take(sqlite3_str *options, int argc, char **argv, int *at) {
  const char *word = argv[*at];
  if (word[0] != '-') return false;
  const char *name = option_name(word);
  for (size_t i = 0; i < COUNT_OF(known); i++) {
    if (!text_starts_with(name, known[i].name)) continue;
    const char *rest = name + strlen(known[i].name), *value = "1";
    if (*rest == '=') {
      value = rest + 1;
    } else if (*rest) {
      continue;
    } else if (known[i].needs_value) {
      if (*at + 1 == argc) fail("%s needs a value; see perfsql --help", word);
      value = argv[++*at];
    }
    profile_options_add(options, known[i].name, value);
    return true;
  }
  return false;
}
