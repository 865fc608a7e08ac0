/* perf_callees and perf_callers: the call trees of one function, or of the whole profile. */
#include "vtab/analysis/call_tree.h"
#include "vtab/analysis/function_match.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

/* Without a limit, the text of a deep stack would grow with the square of its depth. */
enum { INDENT = 2, DEEPEST_INDENTED = 64 };

typedef struct {
  CallTree tree;
  bool *is_match;
  char *argument;
  const char *root_name, *root_module;
} TreeState;

/* The root shows the name and module that all matches share. If their names differ, it shows the argument instead. */
static int name_root(TreeState *state, const Functions *functions, sqlite3_value *argument) {
  if (!(state->argument = sqlite3_mprintf("%s", sqlite3_value_text(argument)))) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < functions->count; i++) {
    if (!state->is_match[i]) continue;
    const Function *match = &functions->items[i];
    const char *name = function_name(match);
    bool is_first = !state->root_name;
    state->root_name = is_first || state->root_name == name ? name : state->argument;
    state->root_module = is_first || state->root_module == match->module ? match->module : NULL;
  }
  return SQLITE_OK;
}

static int open_tree(Rows *rows, TreeDirection direction) {
  const Profile *profile = rows_profile(rows);
  TreeState *state = rows->state;
  sqlite3_value *function = rows->arguments[0];
  if (function && sqlite3_value_type(function) != SQLITE_NULL) {
    TRY(function_match(&profile->stacks, function, rows->table->name, &state->is_match, rows->job));
    TRY(name_root(state, &profile->stacks.functions, function));
  }
  Selection storage, *selection;
  TRY(rows_selection(rows, 1, &storage, &selection));
  TRY(call_tree_build(&state->tree, &profile->shown, &profile->stacks, selection, direction, state->is_match,
                      rows->job));
  return rows_use_array(rows, &state->tree.rows);
}

static int open_callees(Rows *rows) { return open_tree(rows, CALLEES); }
static int open_callers(Rows *rows) { return open_tree(rows, CALLERS); }

static void clear_tree(void *pointer) {
  TreeState *state = pointer;
  call_tree_free(&state->tree);
  sqlite3_free(state->is_match);
  sqlite3_free(state->argument);
}

static const TreeState *state_at(const At *at) { return at->rows->state; }
static const TreeRow *row(const At *at) { return at_item(at); }
static uint32_t to_event(const At *at) { return row(at)->event; }
static bool is_named_root(const At *at) { return row(at)->function == NO_ID; }

static const Function *function_at(const At *at) {
  return &rows_profile(at->rows)->stacks.functions.items[row(at)->function];
}

static Cell get_function(const At *at) {
  return is_named_root(at) ? cell_copy(state_at(at)->root_name) : cell_text(function_name(function_at(at)));
}

static Cell get_module(const At *at) {
  return cell_text(is_named_root(at) ? state_at(at)->root_module : function_at(at)->module);
}

static int write_line(Buffer *text, uint32_t depth, const char *name) {
  uint32_t spaces = INDENT * MIN(depth, DEEPEST_INDENTED);
  TRY(array_reserve(text, spaces + 1));
  memset(text->items, ' ', text->count = spaces);
  if (depth > DEEPEST_INDENTED) TRY(buffer_format(text, "[%u] ", depth));
  return buffer_append(text, name, strlen(name));
}

static Cell get_tree(const At *at) {
  return cell_scratch(at->rows, write_line(&at->rows->scratch, row(at)->depth, get_function(at).text));
}

static Cell get_pct(const At *at) {
  return cell_percent(row(at)->period, state_at(at)->tree.tallies.events[row(at)->event].period);
}

static const Column columns[] = {
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = to_event},
    {"event_id", "INTEGER", FIELD(TreeRow, event), SORTED | COMMON},
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"parent_id", "INTEGER", FIELD(TreeRow, parent)},
    {"depth", "INTEGER", FIELD(TreeRow, depth), COMMON},
    {"function", "TEXT", get_function},
    {"module", "TEXT", get_module, .flags = COMMON},
    {"tree", "TEXT", get_tree},
    {"samples", "INTEGER", FIELD(TreeRow, samples), COMMON},
    {"period", "INTEGER", FIELD(TreeRow, period), COMMON},
    {"pct", "REAL", get_pct, .flags = COMMON},
    {"self_samples", "INTEGER", FIELD(TreeRow, self_samples), COMMON},
    {"self_period", "INTEGER", FIELD(TreeRow, self_period), COMMON},
    {0},
};
const Table callees_table = {"perf_callees", columns,           STAGE_STACKS, 10000,
                             open_callees,   sizeof(TreeState), clear_tree,   {"in_function", "selection"}};
const Table callers_table = {"perf_callers", columns,           STAGE_STACKS, 10000,
                             open_callers,   sizeof(TreeState), clear_tree,   {"in_function", "selection"}};
