/* Shows any query's result as a subcommand would: show_rows table|csv|json SQL. */
#include <stddef.h>

#include "cli/common/fail.h"
#include "cli/display/display.h"

int main(int argc, char **argv) {
  if (argc != 3) fail("usage: show_rows table|csv|json SQL");
  DisplayFormat format = *argv[1] == 'c' ? DISPLAY_CSV : *argv[1] == 'j' ? DISPLAY_JSON : DISPLAY_TABLE;
  sqlite3 *db = NULL;
  sqlite3_stmt *statement = NULL;
  sqlite3_open(":memory:", &db);
  sqlite3_prepare_v2(db, argv[2], -1, &statement, NULL);
  Words clocks = {(char *[]){"cpu-clock:u"}, 1};
  if (!statement || display_rows(statement, format, &clocks) < 0) fail("%s", sqlite3_errmsg(db));
  sqlite3_finalize(statement);
  return sqlite3_close(db);
}
