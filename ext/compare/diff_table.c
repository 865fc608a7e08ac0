/* perf_diff: the functions of two profiles, or of two selections, side by side. */
#include "ext/compare/sides.h"
#include "vtab/analysis/diff/function_diff.h"

/* Pairing the functions takes a pass over both whole profiles, so all calls of perf_diff by one cursor share the
 * result. */
typedef struct {
  uint32_t references;
  char *schemas[SIDES];
  Sides sides;
  FunctionPairs functions;
} Pairing;

typedef struct {
  Sides sides; /* borrowed from the pairing */
  Pairing *pairing;
  FunctionDiff diff;
} DiffState;

static void release_pairing(void *pointer) {
  Pairing *pairing = pointer;
  if (!pairing || --pairing->references) return;
  function_pairs_free(&pairing->functions);
  sides_free(&pairing->sides);
  for (Side side = OLD; side < SIDES; side++) sqlite3_free(pairing->schemas[side]);
  sqlite3_free(pairing);
}

static bool is_of_schemas(const Pairing *pairing, sqlite3_value **schemas) {
  for (Side side = OLD; side < SIDES; side++) {
    if (sqlite3_value_type(schemas[side]) != SQLITE_TEXT ||
        sqlite3_stricmp(pairing->schemas[side], (const char *)sqlite3_value_text(schemas[side])) != 0)
      return false;
  }
  return true;
}

static int pair_sides(Pairing *pairing, const Rows *rows) {
  TRY(sides_open(&pairing->sides, rows, STAGE_STACKS));
  for (Side side = OLD; side < SIDES; side++) {
    if (!(pairing->schemas[side] = sqlite3_mprintf("%s", sqlite3_value_text(rows->arguments[side]))))
      return SQLITE_NOMEM;
  }
  return function_pairs_build(&pairing->functions, &pairing->sides.comparison);
}

static int find_pairing(DiffState *state, Rows *rows) {
  if (!rows->kept || !is_of_schemas(rows->kept, rows->arguments)) {
    if (!(state->pairing = items_new(1, sizeof(Pairing)))) return SQLITE_NOMEM;
    *state->pairing = (Pairing){.references = 1};
    TRY(pair_sides(state->pairing, rows));
    release_pairing(rows->kept);
    rows->kept = state->pairing;
  }
  state->pairing = rows->kept;
  state->pairing->references++;
  state->sides = state->pairing->sides;
  return SQLITE_OK;
}

static int open_diff(Rows *rows) {
  DiffState *state = rows->state;
  if (!rows->arguments[SIDES + OLD] != !rows->arguments[SIDES + NEW])
    return job_fail(rows->job, "perf_diff got one selection; give one for each side, or none");
  TRY(find_pairing(state, rows));
  Selection storage[SIDES], *selections[SIDES];
  for (Side side = OLD; side < SIDES; side++) {
    TRY(selection_decode(rows->arguments[SIDES + side], state->sides.profiles[side]->model.samples.count,
                         rows->table->name, &storage[side], &selections[side], rows->job));
  }
  TRY(function_diff_build(&state->diff, &state->pairing->functions, selections, rows->job));
  return rows_use_array(rows, &state->diff.rows);
}

static void clear_diff(void *pointer) {
  DiffState *state = pointer;
  function_diff_free(&state->diff);
  release_pairing(state->pairing);
}

static const FunctionDiff *diff_of(const At *at) { return &((const DiffState *)at->rows->state)->diff; }
static const DiffRow *row_of(const At *at) { return at_item(at); }
static uint32_t to_event(const At *at) { return row_of(at)->event; }
static double percent(const At *at, Side side) { return diff_percent(diff_of(at), row_of(at), side); }

static Cell get_function(const At *at) { return cell_copy(function_name(row_of(at)->function)); }
static Cell get_file(const At *at) { return cell_copy(row_of(at)->function->file); }
static Cell get_delta_period(const At *at) { return cell_weight(delta_period(row_of(at))); }
static Cell get_pct(const At *at) { return cell_real(percent(at, at->column->parameter)); }
static Cell get_delta_pct(const At *at) { return cell_real(percent(at, NEW) - percent(at, OLD)); }
static Cell get_z_period(const At *at) { return cell_real(diff_z_period(diff_of(at), row_of(at))); }
static Cell get_z_pct(const At *at) { return cell_real(diff_z_percent(diff_of(at), row_of(at))); }

static Cell get_module(const At *at) {
  const Comparison *comparison = diff_of(at)->comparison;
  uint32_t module = matching_item(&comparison->modules, NEW, row_of(at)->module);
  return cell_copy(module == NO_ID ? row_of(at)->function->module : comparison->module_names[NEW].items[module]);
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
                          .typical_rows = 3000,
                          open_diff,
                          sizeof(DiffState),
                          clear_diff,
                          {"old", "new", "old_selection", "new_selection"},
                          SIDES,
                          .is_direct_only = true,
                          .free_kept = release_pairing};
