#include "vtab/analysis/diff/function_diff.h"

#include <math.h>

#include "vtab/analysis/diff/modules.h"

static const Function *function_at(const FunctionPairs *pairs, Side side, uint32_t id) {
  return &pairs->comparison->stacks[side]->functions.items[id];
}

static Key key_in_module(const FunctionPairs *pairs, Side side, const Function *function, const char *name,
                         const char *file) {
  return key_join(key_join((Key){module_number(pairs->comparison, side, function)}, key_of_text(name)),
                  key_of_text(file));
}

static Key key_of_symbol_and_file(const void *context, Side side, uint32_t id) {
  const Function *function = function_at(context, side, id);
  return key_in_module(context, side, function, function->symbol, function->file);
}

/* The second try leaves out what may change between builds: a source file that the other side lacks, since it may have
 * been renamed, and the hash in a Rust symbol. */
static Key key_of_lasting_names(const void *context, Side side, uint32_t id) {
  const FunctionPairs *pairs = context;
  const Function *function = function_at(pairs, side, id);
  const char *symbol = function->symbol;
  bool is_rust =
      symbol && (text_starts_with(symbol, "_R") || (text_starts_with(symbol, "_ZN") && strstr(symbol, "17h")));
  bool is_shared = !is_rust && map_get(&pairs->files[!side], key_of_text(function->file)) != NO_ID;
  return key_in_module(pairs, side, function, is_rust ? function->name : symbol, is_shared ? function->file : NULL);
}

/* The last try ignores the source file where cloning may have changed it. A clone of a global function gains a file,
 * and a static function that link-time optimisation renamed loses its file. */
static Key key_across_cloning(const void *context, Side side, uint32_t id) {
  const FunctionPairs *pairs = context;
  const Function *function = function_at(pairs, side, id);
  Key without_file = key_in_module(pairs, side, function, function->symbol, NULL);
  return pairs->comparison->foldings[side].is_only_clones[id] || map_get(&pairs->promoted[!side], without_file) != NO_ID
             ? without_file
             : key_of_symbol_and_file(context, side, id);
}

static int note_function(FunctionPairs *pairs, Side side, uint32_t id) {
  const char *file = function_at(pairs, side, id)->file;
  if (!file && pairs->comparison->foldings[side].is_only_clones[id])
    TRY(map_put(&pairs->promoted[side], key_of_symbol_and_file(pairs, side, id), id));
  return map_put(&pairs->files[side], key_of_text(file), id);
}

int function_pairs_build(FunctionPairs *pairs, const Comparison *comparison) {
  pairs->comparison = comparison;
  const Stacks *const *stacks = comparison->stacks;
  for (Side side = OLD; side < SIDES; side++) {
    for (uint32_t i = 0; i < stacks[side]->functions.count; i++) TRY(note_function(pairs, side, i));
  }
  TRY(matching_init(&pairs->functions, stacks[OLD]->functions.count, stacks[NEW]->functions.count));
  TRY(matching_pass(&pairs->functions, key_of_symbol_and_file, pairs));
  TRY(matching_pass(&pairs->functions, key_of_lasting_names, pairs));
  return matching_pass(&pairs->functions, key_across_cloning, pairs);
}

void function_pairs_free(FunctionPairs *pairs) {
  matching_free(&pairs->functions);
  for (Side side = OLD; side < SIDES; side++) {
    map_free(&pairs->files[side]);
    map_free(&pairs->promoted[side]);
  }
}

static int add_row(FunctionDiff *diff, Side side, const ReportRow *reported) {
  uint32_t function = (uint32_t)(reported->function - function_at(diff->pairs, side, 0)), id;
  uint32_t event = matching_number(&diff->comparison->events, side, reported->event);
  TRY(map_intern(&diff->row_by_key, ((Key){matching_number(&diff->pairs->functions, side, function), event}),
                 &diff->rows, &id,
                 (DiffRow){.event = event, .module = module_number(diff->comparison, side, reported->function)}));
  DiffRow *row = &diff->rows.items[id];
  row->function = reported->function;
  row->self[side] = reported->self;
  row->total_period[side] = reported->total.period;
  return SQLITE_OK;
}

static int add_side(FunctionDiff *diff, Side side, const Selection *selection, Job *job) {
  TRY(stacks_tally(diff->comparison->shown[side], selection, BY_EVENT, &diff->tallies[side], job));
  ReportRows report = {0};
  int rc = report_build(diff->comparison->stacks[side], &diff->tallies[side], BY_FUNCTION, &report, job);
  for (uint32_t i = 0; !rc && i < report.count; i++) rc = add_row(diff, side, &report.items[i]);
  array_free(&report);
  return rc;
}

static int compare_rows(const void *left, const void *right) {
  const DiffRow *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(fabsl(delta_period(b)), fabsl(delta_period(a)));
  if (!order) order = COMPARE(b->self[NEW].period, a->self[NEW].period);
  if (!order) order = COMPARE(b->total_period[NEW], a->total_period[NEW]);
  if (!order) order = strcmp(function_name(a->function), function_name(b->function));
  return order ? order : COMPARE(a->module, b->module);
}

int function_diff_build(FunctionDiff *diff, const FunctionPairs *pairs, Selection *const selections[SIDES], Job *job) {
  diff->comparison = pairs->comparison;
  diff->pairs = pairs;
  for (Side side = OLD; side < SIDES; side++) TRY(add_side(diff, side, selections[side], job));
  array_sort(&diff->rows, compare_rows);
  return SQLITE_OK;
}

void function_diff_free(FunctionDiff *diff) {
  for (Side side = OLD; side < SIDES; side++) stack_tallies_free(&diff->tallies[side]);
  map_free(&diff->row_by_key);
  array_free(&diff->rows);
}

static Tally event_tally(const FunctionDiff *diff, const DiffRow *row, Side side) {
  uint32_t event = matching_item(&diff->comparison->events, side, row->event);
  return event == NO_ID ? (Tally){0} : diff->tallies[side].events[event];
}

double diff_percent(const FunctionDiff *diff, const DiffRow *row, Side side) {
  return percent_of(row->self[side].period, event_tally(diff, row, side).period);
}

static bool has_known_noise(const FunctionDiff *diff, const DiffRow *row) {
  return !isnan(event_tally(diff, row, OLD).squares + event_tally(diff, row, NEW).squares);
}

double diff_z_period(const FunctionDiff *diff, const DiffRow *row) {
  if (!has_known_noise(diff, row)) return NAN;
  double variance = row->self[OLD].squares + row->self[NEW].squares;
  return variance > 0 ? (double)delta_period(row) / sqrt(variance) : 0;
}

/* This is the z-test of two proportions. Samples with unequal periods are treated as a smaller number of samples with
 * equal periods. */
double diff_z_percent(const FunctionDiff *diff, const DiffRow *row) {
  if (!has_known_noise(diff, row)) return NAN;
  double count[SIDES], share[SIDES];
  for (Side side = OLD; side < SIDES; side++) {
    Tally event = event_tally(diff, row, side);
    if (event.period <= 0) return NAN;
    count[side] = (double)(event.period * event.period / event.squares);
    share[side] = diff_percent(diff, row, side) / 100;
  }
  double pooled = (share[OLD] * count[OLD] + share[NEW] * count[NEW]) / (count[OLD] + count[NEW]);
  double variance = pooled * (1 - pooled) * (1 / count[OLD] + 1 / count[NEW]);
  return variance > 0 ? (share[NEW] - share[OLD]) / sqrt(variance) : 0;
}
