/* Prints CSV and JSON. Unlike a table, these keep every value exact and print each row as it comes. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/characters.h"
#include "cli/display/formats.h"
#include "cli/display/output.h"

/* Uses the fewest digits that read back as the same number. */
static void append_real(sqlite3_str *out, double value) {
  if (isinf(value)) {
    sqlite3_str_appendall(out, value < 0 ? "-1e999" : "1e999");
    return;
  }
  char digits[32];
  for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
    (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
    if (strtod(digits, NULL) == value) break;
  }
  sqlite3_str_appendf(out, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}

static void append_csv_text(sqlite3_str *out, const char *text) {
  bool plain = *text && !strpbrk(text, "\",\r\n");
  sqlite3_str_appendf(out, plain ? "%s" : "\"%w\"", text);
}

static void append_json_text(sqlite3_str *out, const char *text) {
  sqlite3_str_appendall(out, "\"");
  while (*text) {
    Character next = text_character(text);
    if (!next.valid) {
      sqlite3_str_appendall(out, "\\ufffd");
    } else if (text_is_control(next.code)) {
      sqlite3_str_appendf(out, "\\u%04x", next.code);
    } else {
      if (*text == '"' || *text == '\\') sqlite3_str_appendall(out, "\\");
      sqlite3_str_append(out, text, next.size);
    }
    text += next.size;
  }
  sqlite3_str_appendall(out, "\"");
}

static void append_value(sqlite3_str *out, sqlite3_stmt *statement, int column, const char *null,
                         void (*append_text)(sqlite3_str *, const char *)) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      sqlite3_str_appendall(out, null);
      break;
    case SQLITE_INTEGER:
      sqlite3_str_appendf(out, "%lld", sqlite3_column_int64(statement, column));
      break;
    case SQLITE_FLOAT:
      append_real(out, sqlite3_column_double(statement, column));
      break;
    default:
      append_text(out, output_allocated((void *)sqlite3_column_text(statement, column)));
  }
}

/* CSV has no way to escape a control character. On a terminal they are escaped anyway, since they could command it. */
static void write_csv_line(sqlite3_str *line, bool on_terminal) {
  sqlite3_str_appendall(line, "\n");
  if (on_terminal) {
    char *raw = output_allocated(sqlite3_mprintf("%s", output_text(line)));
    sqlite3_str_reset(line);
    text_append_visible(line, raw, "\n\t");
    sqlite3_free(raw);
  }
  output_write(line);
}

int csv_print(sqlite3_stmt *statement) {
  int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE) return -1;
  bool on_terminal = output_screen().width > 0;
  int columns = sqlite3_column_count(statement);
  sqlite3_str *line = sqlite3_str_new(NULL);
  for (int i = 0; i < columns; i++) {
    if (i) sqlite3_str_appendall(line, ",");
    append_csv_text(line, output_allocated((void *)sqlite3_column_name(statement, i)));
  }
  write_csv_line(line, on_terminal);
  int rows = 0;
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    for (int i = 0; i < columns; i++) {
      if (i) sqlite3_str_appendall(line, ",");
      append_value(line, statement, i, "", append_csv_text);
    }
    write_csv_line(line, on_terminal);
    rows += rows < INT_MAX;
  }
  output_free(line);
  return status == SQLITE_DONE ? rows : -1;
}

/* After an error the array stays open, so that no reader takes a part of the result for all of it. */
int json_print(sqlite3_stmt *statement) {
  sqlite3_str *line = sqlite3_str_new(NULL);
  int rows = 0;
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    sqlite3_str_appendall(line, rows ? ",\n{" : "[{");
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
      if (i) sqlite3_str_appendall(line, ",");
      append_json_text(line, output_allocated((void *)sqlite3_column_name(statement, i)));
      sqlite3_str_appendall(line, ":");
      append_value(line, statement, i, "null", append_json_text);
    }
    sqlite3_str_appendall(line, "}");
    output_write(line);
    rows += rows < INT_MAX;
  }
  if (status == SQLITE_DONE) sqlite3_str_appendall(line, rows ? "]\n" : "[]\n");
  output_write(line);
  output_free(line);
  return status == SQLITE_DONE ? rows : -1;
}
