/* perf_flamegraph and perf_flamegraph_diff. The picture is complete without its script, which adds zoom and search. */
#include <stdlib.h>

#include "ext/core/function.h"
#include "ext/export/stack_tree.h"
#include "vtab/analysis/stacks.h"

extern const char flamegraph_css[], flamegraph_js[];

enum { WIDTH = 1200, MARGIN = 10, ROW_HEIGHT = 17, HEADER_HEIGHT = 76, LONGEST_TITLE = 1000 };
enum { FRAMES_SIZE = 4 << 20 };   /* the narrowest frames go until the others fit in this many bytes */
enum { LONGEST_NAME = 64 << 10 }; /* in characters of up to 5 bytes, so that the last frame cannot add a megabyte */
#define NARROWEST_FRAME 0.1
#define CHARACTER_WIDTH 7.25 /* of the style sheet's font; the script has the same figure */

typedef struct {
  double x, width, next_x;
  uint32_t depth;
} Box;

typedef struct {
  StackNode *nodes; /* whose weights now include their children's */
  uint32_t count;
  bool is_diff;
  Box *boxes;
  IdArray visible;
  Buffer frames;
  uint32_t rows;
} Graph;

static Weight weight_of(const StackNode *node) { return node->weights[0] + node->weights[1]; }

/* Appends at most `limit` characters of valid UTF-8 as XML text, which cannot hold control characters or U+FFFE and
 * U+FFFF. A longer text ends in "..". */
static int append_text(Buffer *out, const char *text, size_t limit) {
  size_t characters = 0;
  for (const char *at = text; *at; at++) characters += (*at & 0xc0) != 0x80;
  size_t left = characters <= limit ? characters : limit - 2;
  for (const char *at = text; *at && ((*at & 0xc0) == 0x80 || left--); at++) {
    const char *escape = *at == '&'           ? "&amp;"
                         : *at == '<'         ? "&lt;"
                         : *at == '>'         ? "&gt;"
                         : (uint8_t)*at < ' ' ? " "
                                              : NULL;
    if (text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf")) escape = "\xef\xbf\xbd", at += 2;
    TRY(buffer_append(out, escape ? escape : at, escape ? strlen(escape) : 1));
  }
  return characters <= limit ? SQLITE_OK : buffer_append(out, "..", 2);
}

static int append_figure(Graph *graph, const char *prefix, const StackNode *node, int side) {
  Cell weight = cell_weight(node->weights[side]);
  double pct = cell_percent(node->weights[side], graph->nodes[TREE_ROOT].weights[side]).real;
  return weight.kind == CELL_INTEGER
             ? buffer_format(&graph->frames, "%s%" PRId64 ", %.2f%%", prefix, weight.integer, pct)
             : buffer_format(&graph->frames, "%s%.6g, %.2f%%", prefix, weight.real, pct);
}

static int append_details(Graph *graph, const StackNode *node) {
  if (!graph->is_diff) return append_figure(graph, "", node, 0);
  TRY(append_figure(graph, "old ", node, 0));
  TRY(append_figure(graph, "; new ", node, 1));
  if (node->weights[0] <= 0) return SQLITE_OK;
  return buffer_format(&graph->frames, "; %+.1f%%", (double)(100 * (node->weights[1] / node->weights[0] - 1)));
}

static unsigned rgb(unsigned red, unsigned green, unsigned blue) { return red << 16 | green << 8 | blue; }

static unsigned colour_of(const Graph *graph, const StackNode *node) {
  if (graph->is_diff) {
    double change = (double)((node->weights[1] - node->weights[0]) / MAX(node->weights[0], node->weights[1]));
    unsigned fade = (unsigned)(135 * fabs(change));
    return change > 0 ? rgb(232 + fade / 6, 232 - fade, 232 - fade) : rgb(232 - fade, 232 - fade / 2, 232 + fade / 6);
  }
  uint64_t hash = hash_of_bytes(node->name, strlen(node->name));
  unsigned a = hash & 31, b = hash >> 8 & 63;
  if (text_ends_with(node->name, KERNEL_MARK)) return rgb(125 + a, 175 + a, 215 + b / 2);
  if (node->parent == NO_ID || (node->name[0] == '[' && text_ends_with(node->name, "]"))) return rgb(205, 205, 205);
  return rgb(240 + a / 2, 140 + b + a / 2, 75 + a);
}

/* The root is at the top, so that one very deep stack cannot push the rest off the screen. */
static int append_frame(Graph *graph, uint32_t id) {
  const StackNode *node = &graph->nodes[id];
  const Box *box = &graph->boxes[id];
  Buffer *out = &graph->frames;
  int y = (int)box->depth * ROW_HEIGHT;
  TRY(buffer_format(out, "<g><title>"));
  TRY(append_text(out, node->name, LONGEST_NAME));
  TRY(buffer_format(out, " ("));
  TRY(append_details(graph, node));
  TRY(buffer_format(out, ")</title><rect x=\"%.3f\" y=\"%d\" width=\"%.3f\" height=\"%d\" fill=\"#%06x\"/>", box->x, y,
                    box->width, ROW_HEIGHT - 1, colour_of(graph, node)));
  double room = (box->width - 6) / CHARACTER_WIDTH;
  if (room >= 3) {
    TRY(buffer_format(out, "<text x=\"%.1f\" y=\"%d\">", box->x + 3, y + 12));
    TRY(append_text(out, node->name, (size_t)room));
    TRY(buffer_format(out, "</text>"));
  }
  return buffer_format(out, "</g>\n");
}

static int compare_places(const void *left, const void *right, void *context) {
  const StackNode *nodes = context, *a = &nodes[*(const uint32_t *)left], *b = &nodes[*(const uint32_t *)right];
  int order = COMPARE(a->parent + 1, b->parent + 1);
  return order ? order : strcmp(a->name, b->name);
}

static int compare_widths(const void *left, const void *right, void *context) {
  const Box *boxes = context, *a = &boxes[*(const uint32_t *)left], *b = &boxes[*(const uint32_t *)right];
  int order = COMPARE(b->width, a->width);
  if (!order) order = COMPARE(a->depth, b->depth);
  return order ? order : COMPARE(a->x, b->x);
}

/* Siblings stand in the order of their names. */
static int place_frames(Graph *graph) {
  StackNode *nodes = graph->nodes;
  for (uint32_t id = graph->count - 1; id > TREE_ROOT; id--) {
    for (int i = 0; i < MAX_WEIGHTS; i++) nodes[nodes[id].parent].weights[i] += nodes[id].weights[i];
  }
  if (weight_of(&nodes[TREE_ROOT]) <= 0) return SQLITE_OK;
  for (uint32_t id = 0; id < graph->count; id++) {
    double width = (double)(weight_of(&nodes[id]) / weight_of(&nodes[TREE_ROOT])) * (WIDTH - 2 * MARGIN);
    graph->boxes[id] = (Box){.width = width};
    if (width >= NARROWEST_FRAME) TRY(array_push(&graph->visible, id));
  }
  qsort_r(graph->visible.items, graph->visible.count, sizeof(uint32_t), compare_places, nodes);
  for (uint32_t i = 1; i < graph->visible.count; i++) {
    Box *box = &graph->boxes[graph->visible.items[i]], *parent = &graph->boxes[nodes[graph->visible.items[i]].parent];
    *box = (Box){parent->next_x, box->width, parent->next_x, parent->depth + 1};
    parent->next_x += box->width;
  }
  qsort_r(graph->visible.items, graph->visible.count, sizeof(uint32_t), compare_widths, graph->boxes);
  return SQLITE_OK;
}

static int draw(Graph *graph, const char *title, Buffer *out) {
  if (graph->count) TRY(place_frames(graph));
  for (uint32_t i = 0; i < graph->visible.count && graph->frames.count < FRAMES_SIZE; i++) {
    TRY(append_frame(graph, graph->visible.items[i]));
    graph->rows = MAX(graph->rows, graph->boxes[graph->visible.items[i]].depth + 1);
  }
  uint32_t height = HEADER_HEIGHT + graph->rows * ROW_HEIGHT + MARGIN;
  const char *legend = !graph->rows     ? "No samples"
                       : graph->is_diff ? "Width is old plus new. Red grew, blue shrank."
                                        : "Callers are above. Blue is the kernel, grey is unresolved.";
  TRY(buffer_format(out,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
                    "<style>\n%s</style>\n<rect id=\"background\" width=\"100%%\" height=\"100%%\"/>\n"
                    "<text id=\"title\" x=\"%d\" y=\"26\">",
                    WIDTH, height, WIDTH, height, flamegraph_css, MARGIN));
  TRY(append_text(out, title, LONGEST_TITLE));
  TRY(buffer_format(
      out,
      "</text>\n<text id=\"legend\" x=\"%d\" y=\"47\">%s</text>\n<text id=\"details\" x=\"%d\" y=\"%u\"></text>\n"
      "<g id=\"frames\" transform=\"translate(%d %u)\">\n",
      MARGIN, legend, MARGIN, HEADER_HEIGHT - 9, MARGIN, HEADER_HEIGHT));
  TRY(buffer_append(out, graph->frames.items, graph->frames.count));
  return buffer_format(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_js);
}

static int finish(Call *call, bool is_diff) {
  StackTree *tree = call->state;
  TRY(stack_tree_settle(tree));
  Graph graph = {tree->nodes.items, tree->nodes.count, is_diff, items_new(tree->nodes.count, sizeof(Box))};
  Buffer svg = {0};
  int rc = graph.boxes ? draw(&graph, tree->label ? tree->label : "Flame graph", &svg) : SQLITE_NOMEM;
  if (!rc) sqlite3_result_text64(call->context, (const char *)svg.items, svg.count, SQLITE_TRANSIENT, SQLITE_UTF8);
  array_free(&svg);
  sqlite3_free(graph.boxes);
  array_free(&graph.visible);
  array_free(&graph.frames);
  return rc;
}

static int flamegraph_finish(Call *call) { return finish(call, false); }
static int diff_step(Call *call) { return stack_tree_add(call, 2); }
static int diff_finish(Call *call) { return finish(call, true); }

const SqlFunction flamegraph_functions[] = {
    {"perf_flamegraph", 2, 3, PURE, stack_tree_step, sizeof(StackTree), flamegraph_finish, stack_tree_clear},
    {"perf_flamegraph_diff", 3, 4, PURE, diff_step, sizeof(StackTree), diff_finish, stack_tree_clear},
    {0},
};
