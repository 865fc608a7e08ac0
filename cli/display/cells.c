#include "cli/display/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/characters.h"
#include "cli/common/text.h"
#include "cli/display/output.h"

enum { TAB_WIDTH = 4 };

/* A column's kind follows from the last word of its name, or from all of it. */
static const struct {
  const char *ending;
  Kind kind;
} KINDS[] = {
    {"pct", KIND_PERCENT},         {"dur", KIND_DURATION},    {"ns", KIND_DURATION},     {"ts", KIND_TIMESTAMP},
    {"period", KIND_PERIOD},       {"value", KIND_VALUE},     {"address", KIND_ADDRESS}, {"addr", KIND_ADDRESS},
    {"cache_line", KIND_ADDRESS},  {"ip", KIND_ADDRESS},      {"offset", KIND_ADDRESS},  {"id", KIND_IDENTIFIER},
    {"jump_target", KIND_ADDRESS}, {"pid", KIND_IDENTIFIER},  {"tid", KIND_IDENTIFIER},  {"upid", KIND_IDENTIFIER},
    {"utid", KIND_IDENTIFIER},     {"cpu", KIND_IDENTIFIER},  {"line", KIND_IDENTIFIER}, {"number", KIND_IDENTIFIER},
    {"function", KIND_FUNCTION},   {"symbol", KIND_FUNCTION}, {"tree", KIND_TREE},       {"module", KIND_MODULE},
    {"instruction", KIND_CODE},    {"text", KIND_CODE},       {"advice", KIND_PROSE},    {"description", KIND_PROSE},
    {"detail", KIND_PROSE},        {"message", KIND_PROSE},   {"each_row", KIND_PROSE},
};

static Kind kind_of(const char *name) {
  const char *underscore = strrchr(name, '_');
  for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
    const char *ending = KINDS[i].ending;
    if (strcmp(name, ending) == 0 || (underscore && strcmp(underscore + 1, ending) == 0)) return KINDS[i].kind;
  }
  return KIND_PLAIN;
}

/* Shows three significant digits. The next unit takes over where a value would round to 1000. */
static void append_duration(sqlite3_str *out, double nanoseconds) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  double amount = nanoseconds;
  int unit = 0;
  for (; unit < 3 && fabs(amount) >= 999.5; unit++) amount /= 1000;
  int decimals = unit == 0 ? 0 : (fabs(amount) < 99.95) + (fabs(amount) < 9.995);
  sqlite3_str_appendf(out, "%.*f %s", decimals, amount, units[unit]);
}

static void append_real(sqlite3_str *out, double value) {
  double size = fabs(value);
  if (size >= 1e15 || (size > 0 && size < 0.01)) {
    sqlite3_str_appendf(out, "%.2g", value);
  } else if (size >= 999.995) {
    sqlite3_str_appendf(out, "%,lld", (sqlite3_int64)(value + (value < 0 ? -0.5 : 0.5)));
  } else {
    sqlite3_str_appendf(out, "%.2f", value);
  }
}

static void append_number(sqlite3_str *out, Kind kind, sqlite3_stmt *statement, int column) {
  bool is_real = sqlite3_column_type(statement, column) == SQLITE_FLOAT;
  double real = sqlite3_column_double(statement, column);
  sqlite3_int64 integer = sqlite3_column_int64(statement, column);
  if (kind == KIND_PERCENT) {
    sqlite3_str_appendf(out, "%.2f%%", real);
  } else if (kind == KIND_DURATION) {
    append_duration(out, real);
  } else if (kind == KIND_TIMESTAMP) {
    sqlite3_str_appendf(out, "%.6f s", real / 1e9);
  } else if (is_real) {
    append_real(out, real);
  } else if (kind == KIND_ADDRESS) {
    sqlite3_str_appendf(out, "0x%llx", integer);
  } else {
    sqlite3_str_appendf(out, kind == KIND_IDENTIFIER ? "%lld" : "%,lld", integer);
  }
}

/* Source code keeps its shape, with spaces for tabs. Prose becomes one line, which the table wraps. */
static void append_text(sqlite3_str *out, Kind kind, const char *text) {
  const char *blanks = kind == KIND_CODE || kind == KIND_PROSE ? "\t\r\n" : "";
  while (*text) {
    int size = (int)strcspn(text, blanks);
    char *piece = output_allocated(strndup(text, (size_t)size));
    text_append_visible(out, piece, "");
    free(piece);
    text += size;
    if (!text[strspn(text, "\r\n")]) break;
    sqlite3_str_appendchar(out, *text == '\t' ? TAB_WIDTH - sqlite3_str_length(out) % TAB_WIDTH : 1, ' ');
    text++;
  }
}

int result_column(const Result *result, const char *name) {
  for (int i = 0; i < result->column_count; i++) {
    if (strcmp(result->columns[i].name, name) == 0) return i;
  }
  return -1;
}

static bool row_has(const Result *result, sqlite3_stmt *statement, const char *name, const char *text) {
  int column = result_column(result, name);
  if (column < 0 || sqlite3_column_type(statement, column) != SQLITE_TEXT) return false;
  return text_equals(text, output_allocated((void *)sqlite3_column_text(statement, column)));
}

static Kind kind_in_row(const Result *result, sqlite3_stmt *statement, Kind kind) {
  bool is_time = kind == KIND_VALUE && row_has(result, statement, "unit", "ns");
  for (size_t i = 0; kind == KIND_PERIOD && i < result->clocks->count; i++)
    is_time |= row_has(result, statement, "event", result->clocks->items[i]);
  return is_time ? KIND_DURATION : kind;
}

static Cell read_cell(const Result *result, sqlite3_stmt *statement, int index) {
  const Column *column = &result->columns[index];
  int type = sqlite3_column_type(statement, index);
  Cell cell = {.is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT};
  if (type == SQLITE_NULL) return cell;
  /* A value in ns is shown as a duration with a unit of its own, such as ms, so the column `unit` stays empty. */
  if (strcmp(column->name, "unit") == 0 && row_has(result, statement, "unit", "ns")) return cell;
  sqlite3_str *text = sqlite3_str_new(NULL);
  if (cell.is_number) {
    cell.number = sqlite3_column_double(statement, index);
    if (column->is_change && cell.number > 0) sqlite3_str_appendall(text, "+");
    append_number(text, kind_in_row(result, statement, column->kind), statement, index);
  } else {
    append_text(text, column->kind, output_allocated((void *)sqlite3_column_text(statement, index)));
  }
  cell.text = output_allocated(strdup(output_text(text)));
  output_free(text);
  return cell;
}

bool result_read(Result *result, sqlite3_stmt *statement, const Words *clocks) {
  *result = (Result){.column_count = sqlite3_column_count(statement), .clocks = clocks};
  size_t columns = (size_t)result->column_count;
  result->columns = output_allocated(calloc(columns + 1, sizeof(Column)));
  for (int i = 0; i < result->column_count; i++) {
    char *name = output_allocated(strdup(output_allocated((void *)sqlite3_column_name(statement, i))));
    result->columns[i] =
        (Column){name, kind_of(name), text_starts_with(name, "delta") || text_starts_with(name, "change")};
  }
  size_t capacity = 0;
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    if ((size_t)result->row_count == capacity) {
      capacity = 2 * capacity + 64;
      result->cells = output_allocated(reallocarray(result->cells, capacity, columns * sizeof(Cell)));
    }
    Cell *row = result_row(result, result->row_count++);
    for (int i = 0; i < result->column_count; i++) row[i] = read_cell(result, statement, i);
  }
  return status == SQLITE_DONE;
}

void result_free(Result *result) {
  for (int i = 0; i < result->column_count; i++) {
    for (int row = 0; row < result->row_count; row++) free(result_row(result, row)[i].text);
    free(result->columns[i].name);
  }
  free(result->columns);
  free(result->cells);
}
