/* The perfsql command: hands its arguments to a subcommand, or to the sqlite3 shell. */
#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/subcommands.h"

/* Each subcommand gets the words that follow its name, so argv[0] is its first argument. */
int main(int argc, char **argv) {
  const char *name = argc > 1 ? argv[1] : "";
  if (subcommand_exists(name)) return subcommand_run(name, argc - 2, argv + 2);
  fail("'%s' is no subcommand; see perfsql help", name);
}
