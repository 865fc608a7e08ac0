#include "cli/display/layout.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/common/characters.h"
#include "cli/display/template_names.h"

enum {
  LONG_BAR = 10,
  SHORT_BAR = 5,
  NARROWEST_TEXT = 9,
  READABLE_NAME = 28,
  READABLE_TREE = 48,
  READABLE_PROSE = 40,
  MAIN_TEXT_SHARE = 3
};

static void move_to_heading(Layout *layout, const char *name) {
  int column = result_column(layout->result, name);
  if (column >= 0) layout->slots[column].place = PLACE_HEADING;
}

Layout layout_start(const Result *result) {
  bool is_source = result_column(result, "text") >= 0;
  Layout layout = {.result = result,
                   .slots = output_allocated(calloc((size_t)result->column_count + 1, sizeof(Slot))),
                   .is_listing = is_source || result_column(result, "instruction") >= 0};
  if (result_column(result, "event") == 0) move_to_heading(&layout, "event");
  if (layout.is_listing) {
    move_to_heading(&layout, "function");
    move_to_heading(&layout, "module");
  }
  if (is_source) move_to_heading(&layout, "source_file");
  return layout;
}

/* A row of "...", which stands for rows that were left out, has NULLs in its heading columns and stays in its group. */
static bool continues_group(const Layout *layout, int row) {
  const Cell *first = result_row(layout->result, layout->first_row);
  const Cell *cells = result_row(layout->result, row);
  for (int i = 0; i < layout->result->column_count; i++) {
    if (layout->slots[i].place != PLACE_HEADING || !cells[i].text) continue;
    if (first[i].text && strcmp(first[i].text, cells[i].text) != 0) return false;
  }
  return true;
}

/* With `has_brief_name`, a column of numbers that show their unit loses its name's last word: old_period becomes
 * old. */
static Slot measure(const Layout *layout, int index, bool has_brief_name) {
  const Column *column = &layout->result->columns[index];
  Slot slot = {.place = PLACE_NOWHERE, .name_size = (int)strlen(column->name)};
  for (int row = layout->first_row; row < layout->end_row; row++) {
    const Cell *cell = &result_row(layout->result, row)[index];
    if (!cell->text) continue;
    int width = text_width(cell->text);
    slot.place = PLACE_ROW;
    slot.width = MAX(slot.width, width);
    slot.is_number |= cell->is_number;
  }
  const char *last_word = strrchr(column->name, '_');
  bool has_unit = column->kind == KIND_PERCENT || column->kind == KIND_DURATION || column->kind == KIND_PERIOD;
  if (has_brief_name && has_unit && last_word) slot.name_size = (int)(last_word - column->name);
  slot.width = MAX(slot.width, slot.name_size);
  return slot;
}

static void choose_bar(Layout *layout) {
  layout->bar_column = layout->hottest_row = -1;
  layout->longest_bar = 0;
  for (int i = layout->result->column_count - 1; i >= 0; i--) {
    if (layout->slots[i].place == PLACE_ROW && layout->result->columns[i].kind == KIND_PERCENT) layout->bar_column = i;
  }
  for (int row = layout->first_row; layout->bar_column >= 0 && row < layout->end_row; row++) {
    double size = fabs(result_row(layout->result, row)[layout->bar_column].number);
    if (size <= layout->longest_bar || isinf(size)) continue;
    layout->longest_bar = size;
    layout->hottest_row = row;
  }
  layout->bar_width = layout->hottest_row >= 0 ? LONG_BAR : 0;
}

static int total_width(const Layout *layout) {
  int width = (layout->is_listing ? MARKER_WIDTH : 0) + (layout->bar_width ? layout->bar_width + 1 : 0) - COLUMN_GAP;
  for (int i = 0; i < layout->result->column_count; i++) {
    if (layout->slots[i].place == PLACE_ROW) width += layout->slots[i].width + COLUMN_GAP;
  }
  return width;
}

static bool is_main_text(const Layout *layout, int column) {
  Kind kind = layout->result->columns[column].kind;
  return kind == KIND_TREE || kind == KIND_CODE || (kind == KIND_FUNCTION && !layout->is_listing);
}

/* Narrows the widest column of text by one cell. The main text may be MAIN_TEXT_SHARE times as wide as the others, and
 * numbers are never cut. */
static bool narrow_widest(Layout *layout) {
  Slot *widest = NULL;
  int most = 0;
  for (int i = 0; i < layout->result->column_count; i++) {
    Slot *slot = &layout->slots[i];
    if (slot->place != PLACE_ROW || slot->is_number || slot->width <= NARROWEST_TEXT) continue;
    int excess = slot->width * (is_main_text(layout, i) ? 1 : MAIN_TEXT_SHARE);
    if (excess <= most) continue;
    most = excess;
    widest = slot;
  }
  if (widest) widest->width--;
  return widest != NULL;
}

static void wrap_prose(Layout *layout, int width) {
  for (int i = 0; i < layout->result->column_count; i++) {
    Slot *slot = &layout->slots[i];
    if (slot->place == PLACE_ROW && layout->result->columns[i].kind == KIND_PROSE) slot->place = PLACE_WRAPPED;
  }
  int row_end = total_width(layout) + COLUMN_GAP;
  layout->prose_indent = width - row_end >= READABLE_PROSE ? row_end : PROSE_INDENT;
}

/* Starts with every column at full width. While the table is too wide, it wraps prose, then shortens the bar, and then
 * cuts text. A width of zero means no limit. */
static void fit(Layout *layout, int width, bool has_brief_names) {
  for (int i = 0; i < layout->result->column_count; i++) {
    if (layout->slots[i].place != PLACE_HEADING) layout->slots[i] = measure(layout, i, has_brief_names);
  }
  choose_bar(layout);
  if (!width || total_width(layout) <= width) return;
  wrap_prose(layout, width);
  if (total_width(layout) > width) layout->bar_width = MIN(layout->bar_width, SHORT_BAR);
  while (total_width(layout) > width && narrow_widest(layout)) continue;
}

static void shorten_names(Layout *layout, const char *mark) {
  for (int i = 0; i < layout->result->column_count; i++) {
    Kind kind = layout->result->columns[i].kind;
    if (layout->slots[i].place != PLACE_ROW || (kind != KIND_FUNCTION && kind != KIND_TREE)) continue;
    for (int row = layout->first_row; row < layout->end_row; row++) {
      char *name = result_row(layout->result, row)[i].text;
      if (name) template_name_shorten(name, layout->slots[i].width, mark);
    }
  }
}

/* Returns the main text's slot if it is cut so short that it is hard to read. */
static Slot *cramped_slot(const Layout *layout) {
  for (int i = 0; i < layout->result->column_count; i++) {
    Slot *slot = &layout->slots[i];
    int readable = layout->result->columns[i].kind == KIND_TREE ? READABLE_TREE : READABLE_NAME;
    if (slot->place != PLACE_ROW || !is_main_text(layout, i) || slot->width >= readable) continue;
    if (slot->width < measure(layout, i, false).width) return slot;
  }
  return NULL;
}

static void fit_readably(Layout *layout, const Screen *screen) {
  shorten_names(layout, screen->cut_mark);
  fit(layout, screen->width, false);
  if (cramped_slot(layout) || total_width(layout) > screen->width) fit(layout, screen->width, true);
  Slot *cramped = cramped_slot(layout);
  if (!cramped && total_width(layout) <= screen->width) return;
  layout->bar_width = 0;
  if (cramped && total_width(layout) < screen->width) cramped->width += screen->width - total_width(layout);
}

static int deepest_indent(const Layout *layout) {
  int tree = result_column(layout->result, "tree");
  bool is_cut = tree >= 0 && layout->slots[tree].width < measure(layout, tree, false).width;
  return is_cut ? layout->slots[tree].width / 3 : INT_MAX;
}

bool layout_next_group(Layout *layout, const Screen *screen) {
  layout->first_row = layout->end_row;
  while (layout->end_row < layout->result->row_count && continues_group(layout, layout->end_row)) layout->end_row++;
  if (layout->first_row == layout->end_row) return false;
  fit(layout, screen->width, false);
  if (screen->width) fit_readably(layout, screen);
  layout->deepest_indent = deepest_indent(layout);
  return true;
}
