/* The perfsql command: hands its arguments to a subcommand, or to the sqlite3 shell. */
#include "cli/common/fail.h"
#include "cli/common/text.h"

/* Each subcommand gets the words that follow its name, so argv[0] is its first argument. */
int main(int argc, char **argv) {
  const char *name = argc > 1 ? argv[1] : "";
  fail("'%s' is no subcommand; see perfsql help", name);
}
