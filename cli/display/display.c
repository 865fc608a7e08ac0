#include "cli/display/display.h"

#include "cli/display/formats.h"
#include "cli/display/output.h"

int display_rows(sqlite3_stmt *statement, DisplayFormat format) {
  static int (*const printers[])(sqlite3_stmt *) = {
      [DISPLAY_TABLE] = table_print, [DISPLAY_CSV] = csv_print, [DISPLAY_JSON] = json_print};
  int rows = printers[format](statement);
  display_flush();
  return rows;
}
