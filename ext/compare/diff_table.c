/* perf_diff: the functions of two profiles, or of two selections, side by side. */
#include "ext/compare/modules.h"
#include "ext/functions.h"
#include "vtab/profile/functions.h"
#include "vtab/profile/report.h"

typedef struct {
  Tally self[SIDES];
  Weight total_period[SIDES];
  const Function *function; /* the new side's, if it has one */
  uint32_t event, module;   /* matching numbers */
} DiffRow;

typedef struct {
  Comparison comparison;
  Matching functions;
  Map files[SIDES]; /* the source files that each side has */
  StackTallies tallies[SIDES];
  Map row_by_key;
  ARRAY(DiffRow) rows;
} Diff;

static const Function *function_at(const Diff *diff, Side side, uint32_t id) {
  return &diff->comparison.profiles[side]->functions.items[id];
}

static Key key_in_module(const Diff *diff, Side side, const Function *function, const char *name, const char *file) {
  return key_join(key_join((Key){module_number(&diff->comparison, side, function)}, key_of_text(name)),
                  key_of_text(file));
}

static Key key_of_symbol_and_file(const void *context, Side side, uint32_t id) {
  const Function *function = function_at(context, side, id);
  return key_in_module(context, side, function, function->symbol, function->file);
}

/* A file that the other side lacks may have been renamed, and a Rust symbol has a hash that changes with the build. */
static Key key_of_lasting_names(const void *context, Side side, uint32_t id) {
  const Diff *diff = context;
  const Function *function = function_at(diff, side, id);
  const char *symbol = function->symbol;
  bool is_rust =
      symbol && (text_starts_with(symbol, "_R") || (text_starts_with(symbol, "_ZN") && strstr(symbol, "17h")));
  bool is_shared = !is_rust && map_get(&diff->files[!side], key_of_text(function->file)) != NO_ID;
  return key_in_module(diff, side, function, is_rust ? function->name : symbol, is_shared ? function->file : NULL);
}

static int pair_functions(Diff *diff) {
  Profile **profiles = diff->comparison.profiles;
  for (Side side = OLD; side < SIDES; side++) {
    for (uint32_t i = 0; i < profiles[side]->functions.count; i++)
      TRY(map_put(&diff->files[side], key_of_text(function_at(diff, side, i)->file), i));
  }
  TRY(matching_init(&diff->functions, profiles[OLD]->functions.count, profiles[NEW]->functions.count));
  TRY(matching_pass(&diff->functions, key_of_symbol_and_file, diff));
  return matching_pass(&diff->functions, key_of_lasting_names, diff);
}

static int add_row(Diff *diff, Side side, const ReportRow *reported) {
  uint32_t function = (uint32_t)(reported->function - function_at(diff, side, 0)), id;
  uint32_t event = matching_number(&diff->comparison.events, side, reported->event);
  TRY(map_intern(&diff->row_by_key, ((Key){matching_number(&diff->functions, side, function), event}), &diff->rows, &id,
                 (DiffRow){.event = event, .module = module_number(&diff->comparison, side, reported->function)}));
  DiffRow *row = &diff->rows.items[id];
  row->function = reported->function;
  row->self[side] = reported->self;
  row->total_period[side] = reported->total.period;
  return SQLITE_OK;
}

static int add_side(Diff *diff, Side side, const Rows *rows) {
  const Profile *profile = diff->comparison.profiles[side];
  Selection storage, *selection;
  TRY(selection_decode(rows->arguments[SIDES + side], profile->samples.count, rows->table->name, &storage, &selection,
                       rows->job));
  TRY(stacks_tally(profile, selection, true, &diff->tallies[side], rows->job));
  ReportRows report = {0};
  int rc = report_build(profile, &diff->tallies[side], BY_FUNCTION, &report, rows->job);
  for (uint32_t i = 0; !rc && i < report.count; i++) rc = add_row(diff, side, &report.items[i]);
  array_free(&report);
  return rc;
}

static Weight delta_period(const DiffRow *row) { return row->self[NEW].period - row->self[OLD].period; }

static int compare_rows(const void *left, const void *right) {
  const DiffRow *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(fabsl(delta_period(b)), fabsl(delta_period(a)));
  if (!order) order = COMPARE(b->self[NEW].period, a->self[NEW].period);
  if (!order) order = COMPARE(b->total_period[NEW], a->total_period[NEW]);
  if (!order) order = strcmp(function_name(a->function), function_name(b->function));
  return order ? order : COMPARE(a->module, b->module);
}

static int open_diff(Rows *rows) {
  if (!rows->arguments[SIDES + OLD] != !rows->arguments[SIDES + NEW])
    return job_fail(rows->job, "perf_diff got one selection; give one for each side, or none");
  Diff *diff = rows->owned = items_new_filled(1, sizeof *diff, 0);
  if (!diff) return SQLITE_NOMEM;
  TRY(comparison_open(&diff->comparison, rows, STAGE_SYMBOLS));
  TRY(pair_functions(diff));
  for (Side side = OLD; side < SIDES; side++) TRY(add_side(diff, side, rows));
  array_sort(&diff->rows, compare_rows);
  return rows_use_array(rows, &diff->rows);
}

static void close_diff(Rows *rows) {
  Diff *diff = rows->owned;
  comparison_free(&diff->comparison);
  matching_free(&diff->functions);
  for (Side side = OLD; side < SIDES; side++) {
    map_free(&diff->files[side]);
    stack_tallies_free(&diff->tallies[side]);
  }
  map_free(&diff->row_by_key);
  array_free(&diff->rows);
}

static const DiffRow *row_of(const At *at) { return at_item(at); }
static uint32_t to_event(const At *at) { return row_of(at)->event; }

static Tally event_tally(const At *at, Side side) {
  const Diff *diff = at->rows->owned;
  uint32_t event = matching_item(&diff->comparison.events, side, to_event(at));
  return event == NO_ID ? (Tally){0} : diff->tallies[side].events[event];
}

static double percent(const At *at, Side side) {
  return cell_percent(row_of(at)->self[side].period, event_tally(at, side).period).real;
}

static Cell get_function(const At *at) { return cell_copy(function_name(row_of(at)->function)); }
static Cell get_file(const At *at) { return cell_copy(row_of(at)->function->file); }
static Cell get_delta_period(const At *at) { return cell_weight(delta_period(row_of(at))); }
static Cell get_pct(const At *at) { return cell_real(percent(at, at->column->parameter)); }
static Cell get_delta_pct(const At *at) { return cell_real(percent(at, NEW) - percent(at, OLD)); }

static Cell get_module(const At *at) {
  const Comparison *comparison = at->rows->owned;
  uint32_t module = matching_item(&comparison->modules, NEW, row_of(at)->module);
  return cell_copy(module == NO_ID ? row_of(at)->function->module : comparison->module_names[NEW].items[module]);
}

static Cell get_z_period(const At *at) {
  double variance = row_of(at)->self[OLD].squares + row_of(at)->self[NEW].squares;
  return cell_real(variance > 0 ? (double)delta_period(row_of(at)) / sqrt(variance) : 0);
}

/* The test of two proportions. Samples of unequal period count as fewer of equal period. */
static Cell get_z_pct(const At *at) {
  double count[SIDES], share[SIDES];
  for (Side side = OLD; side < SIDES; side++) {
    Tally event = event_tally(at, side);
    if (event.period <= 0) return cell_null();
    count[side] = (double)(event.period * event.period / event.squares);
    share[side] = percent(at, side) / 100;
  }
  double pooled = (share[OLD] * count[OLD] + share[NEW] * count[NEW]) / (count[OLD] + count[NEW]);
  double variance = pooled * (1 - pooled) * (1 / count[OLD] + 1 / count[NEW]);
  return cell_real(variance > 0 ? (share[NEW] - share[OLD]) / sqrt(variance) : 0);
}

static const Column columns[] = {
    {"event", "TEXT", get_paired_event_label, .flags = COMMON, .via = to_event},
    {"function", "TEXT", get_function},
    {"module", "TEXT", get_module, .flags = COMMON},
    {"file", "TEXT", get_file, .flags = COMMON},
    {"old_samples", "INTEGER", FIELD(DiffRow, self[OLD].samples), COMMON},
    {"new_samples", "INTEGER", FIELD(DiffRow, self[NEW].samples), COMMON},
    {"old_period", "INTEGER", FIELD(DiffRow, self[OLD].period), COMMON},
    {"new_period", "INTEGER", FIELD(DiffRow, self[NEW].period), COMMON},
    {"delta_period", "INTEGER", get_delta_period, .flags = COMMON},
    {"old_pct", "REAL", get_pct, OLD, COMMON},
    {"new_pct", "REAL", get_pct, NEW, COMMON},
    {"delta_pct", "REAL", get_delta_pct, .flags = COMMON},
    {"old_total_period", "INTEGER", FIELD(DiffRow, total_period[OLD]), COMMON},
    {"new_total_period", "INTEGER", FIELD(DiffRow, total_period[NEW]), COMMON},
    {"z_period", "REAL", get_z_period, .flags = COMMON},
    {"z_pct", "REAL", get_z_pct, .flags = COMMON},
    {"old_event_id", "INTEGER", get_paired_event_id, OLD, COMMON, .via = to_event},
    {"new_event_id", "INTEGER", get_paired_event_id, NEW, COMMON, .via = to_event},
    {0},
};
const Table diff_table = {"perf_diff",
                          columns,
                          STAGE_NONE,
                          3000,
                          open_diff,
                          close_diff,
                          {"old", "new", "old_selection", "new_selection"},
                          SIDES,
                          .is_direct_only = true};
