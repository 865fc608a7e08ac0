/* Draws a result as aligned columns. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/common/characters.h"
#include "cli/display/formats.h"
#include "cli/display/layout.h"
#include "cli/display/output.h"

enum { WIDEST_PROSE = 100, TREE_STEP = 2, NARROWEST_WITH_DEPTH = 20 };

static const char BOLD[] = "1", FAINT[] = "2", RED[] = "31", BOLD_RED[] = "1;31", GREEN[] = "32", CYAN[] = "36";

typedef struct {
  Screen screen;
  Layout layout;
  sqlite3_str *line;
  sqlite3_str *piece; /* The text that is put on the line next. */
  int spaces;         /* These are written only when more text follows, so that no line ends in spaces. */
} Table;

static void put_piece(Table *table, int width, bool to_the_right, const char *style) {
  const char *text = output_text(table->piece);
  int padding = MAX(width - text_width(text), 0);
  if (to_the_right) table->spaces += padding;
  if (*text) {
    sqlite3_str_appendchar(table->line, table->spaces, ' ');
    table->spaces = 0;
    if (style && table->screen.colour) {
      sqlite3_str_appendf(table->line, "\033[%sm%s\033[0m", style, text);
    } else {
      sqlite3_str_appendall(table->line, text);
    }
  }
  if (!to_the_right) table->spaces += padding;
  sqlite3_str_reset(table->piece);
}

static void end_line(Table *table) {
  sqlite3_str_appendall(table->line, "\n");
  output_write(table->line);
  table->spaces = 0;
}

/* Code and modules are cut at their end, and other text in its middle, since a function's name is recognised by both
 * ends. A tree's node that is too deep to indent shows its depth as a number. */
static void append_fitted(Table *table, const char *text, Kind kind, int width) {
  if (kind == KIND_TREE) {
    int indent = (int)strspn(text, " ");
    int shown = MIN(indent, table->layout.deepest_indent);
    if (shown < indent && width >= NARROWEST_WITH_DEPTH) {
      sqlite3_str_appendf(table->piece, "%*s[%d] ", shown, "", indent / TREE_STEP);
    } else {
      sqlite3_str_appendchar(table->piece, shown, ' ');
    }
    text += indent;
    width -= sqlite3_str_length(table->piece);
  }
  int tail = kind == KIND_CODE || kind == KIND_MODULE ? 0 : width / 2 + width / 8;
  text_append_cut(table->piece, text, width, tail, table->screen.cut_mark);
}

static void put_bar(Table *table, double value, const char *style) {
  static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const Layout *layout = &table->layout;
  int length = (int)(MIN(fabs(value) / layout->longest_bar, 1) * layout->bar_width * 8 + 0.5);
  if (table->screen.unicode) {
    for (int i = 0; i < length / 8; i++) sqlite3_str_appendall(table->piece, "█");
    sqlite3_str_appendall(table->piece, eighths[length % 8]);
  } else {
    sqlite3_str_appendchar(table->piece, (length + 4) / 8, '#');
  }
  table->spaces++;
  put_piece(table, layout->bar_width, false, style ? style : CYAN);
}

static void print_heading(Table *table) {
  const Layout *layout = &table->layout;
  sqlite3_str *heading = sqlite3_str_new(NULL);
  for (int i = 0; i < layout->result->column_count; i++) {
    if (layout->slots[i].place != PLACE_HEADING) continue;
    const char *text = NULL;
    for (int row = layout->first_row; !text && row < layout->end_row; row++) {
      text = result_row(layout->result, row)[i].text;
    }
    if (text) sqlite3_str_appendf(heading, "%s%s", sqlite3_str_length(heading) ? "  " : "", text);
  }
  if (*output_text(heading)) {
    append_fitted(table, output_text(heading), KIND_PLAIN, table->screen.width ? table->screen.width : INT_MAX);
    put_piece(table, 0, false, BOLD);
    end_line(table);
  }
  output_free(heading);
}

static void print_column_names(Table *table) {
  const Layout *layout = &table->layout;
  const char *beside = ""; /* The name of a column of prose that is wrapped to the right of the others. */
  if (layout->is_listing) table->spaces = MARKER_WIDTH;
  for (int i = 0; i < layout->result->column_count; i++) {
    const Slot *slot = &layout->slots[i];
    const char *name = layout->result->columns[i].name;
    if (slot->place == PLACE_WRAPPED && layout->prose_indent != PROSE_INDENT) beside = name;
    if (slot->place != PLACE_ROW) continue;
    if (slot->is_number) {
      sqlite3_str_append(table->piece, name, slot->name_size);
    } else {
      append_fitted(table, name, KIND_CODE, slot->width);
    }
    put_piece(table, slot->width, slot->is_number, FAINT);
    table->spaces += COLUMN_GAP + (i == layout->bar_column && layout->bar_width ? layout->bar_width + 1 : 0);
  }
  sqlite3_str_appendall(table->piece, beside);
  put_piece(table, 0, false, FAINT);
  end_line(table);
}

/* Starts beside the row's other columns if the layout left room there, and otherwise on the next line. */
static void print_wrapped(Table *table, const char *text) {
  int indent = table->layout.prose_indent;
  int width = MAX(MIN(table->screen.width - indent, WIDEST_PROSE), 2);
  if (sqlite3_str_length(table->line) && indent == PROSE_INDENT) end_line(table);
  while (*text) {
    int size = text_fitting(text, width);
    const char *space = text[size] ? memrchr(text, ' ', (size_t)size + 1) : NULL;
    if (space) size = (int)(space - text);
    if (!sqlite3_str_length(table->line)) table->spaces = indent;
    sqlite3_str_append(table->piece, text, size);
    put_piece(table, 0, false, NULL);
    end_line(table);
    text += size;
    text += strspn(text, " ");
  }
}

static const char *style_of(const Column *column, const Cell *cell) {
  if (column->is_change && cell->number != 0) return cell->number > 0 ? RED : GREEN;
  return column->kind == KIND_ADDRESS ? FAINT : NULL;
}

static void print_row(Table *table, int row) {
  const Layout *layout = &table->layout;
  const Cell *cells = result_row(layout->result, row);
  bool is_marked = layout->is_listing && row == layout->hottest_row;
  if (layout->is_listing) {
    sqlite3_str_appendall(table->piece, is_marked ? ">" : "");
    put_piece(table, MARKER_WIDTH, false, BOLD_RED);
  }
  for (int i = 0; i < layout->result->column_count; i++) {
    const Column *column = &layout->result->columns[i];
    const Slot *slot = &layout->slots[i];
    if (slot->place != PLACE_ROW) continue;
    const char *style = is_marked ? BOLD_RED : style_of(column, &cells[i]);
    /* Most of a listing has no samples, and its zeros would hide the rest. */
    bool is_idle = layout->is_listing && cells[i].is_number && cells[i].number == 0 && column->kind != KIND_ADDRESS;
    if (cells[i].text && !is_idle) append_fitted(table, cells[i].text, column->kind, slot->width);
    put_piece(table, slot->width, slot->is_number, style);
    if (i == layout->bar_column && layout->bar_width) put_bar(table, cells[i].number, style);
    table->spaces += COLUMN_GAP;
  }
  for (int i = 0; i < layout->result->column_count; i++) {
    if (layout->slots[i].place == PLACE_WRAPPED && cells[i].text) print_wrapped(table, cells[i].text);
  }
  if (table->spaces) end_line(table);
}

static void print_result(const Result *result) {
  Table table = {output_screen(), layout_start(result), sqlite3_str_new(NULL), sqlite3_str_new(NULL), 0};
  while (layout_next_group(&table.layout, &table.screen)) {
    if (table.layout.first_row > 0) end_line(&table);
    print_heading(&table);
    print_column_names(&table);
    for (int row = table.layout.first_row; row < table.layout.end_row; row++) print_row(&table, row);
  }
  free(table.layout.slots);
  output_free(table.line);
  output_free(table.piece);
}

int table_print(sqlite3_stmt *statement, const Words *clocks) {
  Result result;
  int rows = result_read(&result, statement, clocks) ? result.row_count : -1;
  if (rows > 0) print_result(&result);
  result_free(&result);
  return rows;
}
