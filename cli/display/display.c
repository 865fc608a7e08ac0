#include "cli/display/display.h"

#include "cli/display/formats.h"
#include "cli/display/output.h"

int display_rows(sqlite3_stmt *statement, DisplayFormat format, const Words *clocks) {
  int rows = format == DISPLAY_CSV    ? csv_print(statement)
             : format == DISPLAY_JSON ? json_print(statement)
                                      : table_print(statement, clocks);
  display_flush();
  return rows;
}
