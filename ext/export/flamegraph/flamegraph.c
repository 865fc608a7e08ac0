/* perf_flamegraph and perf_flamegraph_diff draw a flame graph as SVG. The picture is complete without its script. The
 * script fits it to the window, and adds zoom, search and a switch between top-down and bottom-up. */
#include "ext/core/function.h"
#include "ext/export/flamegraph/layout.h"
#include "ext/export/flamegraph/text.h"
#include "vtab/analysis/stacks.h"
#include "vtab/base/option_text.h"

extern const char flamegraph_css[], flamegraph_js[];

enum { WIDTH = 1200, MARGIN = 10, ROW_HEIGHT = 17, HEADER_HEIGHT = 76, LONGEST_TITLE = 1000 };
enum { FRAMES_WIDTH = WIDTH - 2 * MARGIN };
enum { DRAWN_SIZE = 3 << 20, BOTH_SIZE = 4 << 20 }; /* in bytes; the narrowest frames are dropped to fit */
enum { LONGEST_NAME = 64 << 10 }; /* in characters of up to 5 bytes, so one frame stays under a megabyte */
#define CHARACTER_WIDTH 7.25      /* of the style sheet's font; the script has the same figure */

typedef struct {
  StackTree tree; /* first, for stack_tree_add and stack_tree_clear */
  bool has_options, is_bottom_up;
  const char *unit; /* or NULL */
} Flamegraph;

/* The frames of one direction, either top-down or bottom-up. */
typedef struct {
  const Flamegraph *graph;
  FlameLayout layout;
  Buffer text;
  uint32_t rows;
} View;

static bool is_diff(const View *view) { return view->graph->tree.weight_count == 2; }

static int append_figure(View *view, const char *prefix, const FlameFrame *frame, int side) {
  TRY(buffer_format(&view->text, "%s", prefix));
  TRY(flame_append_weight(&view->text, frame->weights[side], view->graph->unit));
  return buffer_format(&view->text, ", %.2f%%", percent_of(frame->weights[side], view->layout.totals[side]));
}

static int append_details(View *view, const FlameFrame *frame) {
  TRY(flame_append_text(&view->text, frame->name, LONGEST_NAME));
  TRY(append_figure(view, is_diff(view) ? " (old " : " (", frame, 0));
  if (is_diff(view)) TRY(append_figure(view, "; new ", frame, 1));
  if (is_diff(view) && frame->weights[0] > 0)
    TRY(buffer_format(&view->text, "; %+.1f%%", (double)(100 * (frame->weights[1] / frame->weights[0] - 1))));
  return array_push(&view->text, ')');
}

static unsigned rgb(unsigned red, unsigned green, unsigned blue) { return red << 16 | green << 8 | blue; }

static unsigned colour_of(const View *view, const FlameFrame *frame) {
  if (is_diff(view)) {
    double change = (double)((frame->weights[1] - frame->weights[0]) / MAX(frame->weights[0], frame->weights[1]));
    unsigned fade = (unsigned)(135 * fabs(change));
    return change > 0 ? rgb(232 + fade / 6, 232 - fade, 232 - fade) : rgb(232 - fade, 232 - fade / 2, 232 + fade / 6);
  }
  uint64_t hash = hash_of_bytes(frame->name, strlen(frame->name));
  unsigned a = hash & 31, b = hash >> 8 & 63;
  if (text_ends_with(frame->name, KERNEL_MARK)) return rgb(125 + a, 175 + a, 215 + b / 2);
  if (!frame->depth || (frame->name[0] == '[' && text_ends_with(frame->name, "]"))) return rgb(205, 205, 205);
  return rgb(240 + a / 2, 140 + b + a / 2, 75 + a);
}

/* The root is at the top, so that one very deep stack cannot push the rest off the screen. */
static int draw_frame(View *view, const FlameFrame *frame) {
  Buffer *out = &view->text;
  double x = frame->x * FRAMES_WIDTH, width = frame->width * FRAMES_WIDTH;
  uint32_t y = frame->depth * ROW_HEIGHT;
  TRY(buffer_format(out, "<g><title>"));
  TRY(append_details(view, frame));
  TRY(buffer_format(out, "</title><rect x=\"%.3f\" y=\"%u\" width=\"%.3f\" height=\"%d\" fill=\"#%06x\"/>", x, y, width,
                    ROW_HEIGHT - 1, colour_of(view, frame)));
  double room = (width - 6) / CHARACTER_WIDTH;
  if (room >= 3) {
    TRY(buffer_format(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + 12));
    TRY(flame_append_name(out, frame->name, (size_t)room));
    TRY(buffer_format(out, "</text>"));
  }
  return buffer_format(out, "</g>\n");
}

/* Appends a line of text from which the script can draw a frame of the other direction. The script could not compute
 * one direction from the other, since each lacks its narrowest frames. */
static int list_frame(View *view, const FlameFrame *frame) {
  TRY(buffer_format(&view->text, "%.3f\t%u\t%.3f\t#%06x\t", frame->x * FRAMES_WIDTH, frame->depth * ROW_HEIGHT,
                    frame->width * FRAMES_WIDTH, colour_of(view, frame)));
  TRY(append_details(view, frame));
  return array_push(&view->text, '\n');
}

static int fill_view(View *view, int (*append)(View *, const FlameFrame *), uint32_t size) {
  int rc = flame_layout_start(&view->layout);
  while (!rc && flame_layout_has_more(&view->layout) && view->text.count < size) {
    FlameFrame frame;
    if (!(rc = flame_layout_next(&view->layout, &frame))) rc = append(view, &frame);
    view->rows = MAX(view->rows, frame.depth + 1);
  }
  flame_layout_free(&view->layout);
  return rc;
}

static int append_legend(const View *view, Buffer *out) {
  if (!view->rows) return buffer_format(out, "No samples");
  if (view->graph->unit) {
    TRY(buffer_format(out, is_diff(view) ? "From " : "Total "));
    TRY(flame_append_weight(out, view->layout.totals[0], view->graph->unit));
    if (is_diff(view)) TRY(buffer_format(out, " to "));
    if (is_diff(view)) TRY(flame_append_weight(out, view->layout.totals[1], view->graph->unit));
    TRY(buffer_format(out, ". "));
  }
  return buffer_format(
      out, "Callers are %s. %s", view->layout.is_bottom_up ? "below" : "above",
      is_diff(view) ? "Width is old plus new. Red grew, blue shrank." : "Blue is the kernel, grey is unresolved.");
}

static int draw(View *drawn, View *other, Buffer *out) {
  TRY(fill_view(drawn, draw_frame, DRAWN_SIZE));
  TRY(fill_view(other, list_frame, BOTH_SIZE - drawn->text.count));
  const char *title = drawn->graph->tree.label;
  uint32_t height = HEADER_HEIGHT + drawn->rows * ROW_HEIGHT + MARGIN;
  TRY(buffer_format(out,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
                    "<style>\n%s</style>\n<rect id=\"background\" width=\"100%%\" height=\"100%%\"/>\n"
                    "<text id=\"title\" x=\"%d\" y=\"26\">",
                    WIDTH, height, WIDTH, height, flamegraph_css, MARGIN));
  TRY(flame_append_text(out, title ? title : "Flame graph", LONGEST_TITLE));
  TRY(buffer_format(out, "</text>\n<text id=\"legend\" x=\"%d\" y=\"47\">", MARGIN));
  TRY(append_legend(drawn, out));
  TRY(buffer_format(out,
                    "</text>\n<text id=\"details\" x=\"%d\" y=\"%u\"></text>\n"
                    "<g id=\"frames\" class=\"%s\" transform=\"translate(%d %u)\">\n",
                    MARGIN, HEADER_HEIGHT - 9, drawn->layout.is_bottom_up ? "bottom-up" : "", MARGIN, HEADER_HEIGHT));
  TRY(buffer_append(out, drawn->text.items, drawn->text.count));
  TRY(buffer_format(out, "</g>\n<metadata id=\"other\">"));
  TRY(append_legend(other, out));
  TRY(array_push(out, '\n'));
  TRY(buffer_append(out, other->text.items, other->text.count));
  return buffer_format(out, "</metadata>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_js);
}

static int finish(Call *call) {
  Flamegraph *graph = call->state;
  TRY(stack_tree_settle(&graph->tree));
  View drawn = {graph, {&graph->tree, graph->is_bottom_up, &call->job}};
  View other = {graph, {&graph->tree, !graph->is_bottom_up, &call->job}};
  Buffer svg = {0};
  int rc = draw(&drawn, &other, &svg);
  if (!rc) sqlite3_result_text64(call->context, (const char *)svg.items, svg.count, SQLITE_TRANSIENT, SQLITE_UTF8);
  array_free(&svg);
  array_free(&drawn.text);
  array_free(&other.text);
  return rc;
}

static int set_option(void *options, const char *name, const char *value, Job *job) {
  Flamegraph *graph = options;
  if (!strcmp(name, "reverse")) return option_set_flag(&graph->is_bottom_up, name, value, job);
  if (strcmp(name, "unit") != 0)
    return job_fail(job, "unknown option '%s'; a flame graph's options are unit and reverse", name);
  /* The script takes a frame's last parenthesis for the end of its name. */
  if (strchr(value, '(')) return job_fail(job, "option unit takes a word such as ns, bytes or cycles, not '%s'", value);
  return *value ? strings_intern(&graph->tree.strings, value, SIZE_MAX, &graph->unit) : SQLITE_OK;
}

/* The options, like the title, are taken from the first row in which they are not NULL. */
static int add_row(Call *call, int weight_count) {
  Flamegraph *graph = call->state;
  int index = weight_count + 2;
  if (!graph->has_options && index < call->count && !call_is_null(call, index)) {
    const char *options;
    TRY(call_text(call, index, "options", NULL, &options));
    TRY(option_text_parse(options, set_option, graph, &call->job));
    graph->has_options = true;
  }
  return stack_tree_add(call, weight_count);
}

static int flamegraph_step(Call *call) { return add_row(call, 1); }
static int diff_step(Call *call) { return add_row(call, 2); }

const SqlFunction flamegraph_functions[] = {
    {"perf_flamegraph", 2, 4, PURE, flamegraph_step, sizeof(Flamegraph), finish, stack_tree_clear},
    {"perf_flamegraph_diff", 3, 5, PURE, diff_step, sizeof(Flamegraph), finish, stack_tree_clear},
    {0},
};
