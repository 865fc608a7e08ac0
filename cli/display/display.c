#include "cli/display/display.h"

#include "cli/common/characters.h"
#include "cli/display/formats.h"
#include "cli/display/output.h"

int display_rows(sqlite3_stmt *statement, DisplayFormat format) {
  static int (*const printers[])(sqlite3_stmt *) = {
      [DISPLAY_TABLE] = table_print, [DISPLAY_CSV] = csv_print, [DISPLAY_JSON] = json_print};
  int rows = printers[format](statement);
  display_flush();
  return rows;
}

void display_visible(FILE *stream, const char *text) {
  sqlite3_str *visible = sqlite3_str_new(NULL);
  text_append_visible(visible, text, "\n");
  (void)fputs(output_text(visible), stream);
  output_free(visible);
}
