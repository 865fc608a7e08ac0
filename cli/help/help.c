/* Prints parts of topics.txt, from which the man page and the completions come too. There, a line "== NAME" starts a
 * topic, and a line "@NAME" stands for the options that are listed once under "== @NAME". */
#include "cli/help/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/display/display.h"

extern const char cli_help_topics_txt[];

/* Returns the topic's first line, or NULL. */
static const char *find_topic(const char *name, int size) {
  char *title = text_format("== %.*s\n", size, name);
  const char *found = strstr(cli_help_topics_txt, title);
  if (found) found += strlen(title);
  sqlite3_free(title);
  return found;
}

static void print_topic(const char *line) {
  while (line && *line && !text_starts_with(line, "== ")) {
    int size = (int)strcspn(line, "\n");
    if (*line == '@') {
      print_topic(find_topic(line, size));
    } else {
      printf("%.*s\n", size, line);
    }
    line += size + 1;
  }
}

int help_run(int argc, char **argv) {
  const char *name = argc > 0 ? argv[0] : "perfsql";
  if (text_equals(name, "--help") || text_equals(name, "-h")) name = "help";
  const char *topic = *name == '@' ? NULL : find_topic(name, (int)strlen(name));
  if (!topic) fail("there is no help on %Q; perfsql help lists the subcommands", name);
  print_topic(topic);
  display_flush();
  return 0;
}
