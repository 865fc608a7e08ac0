/* perf_annotate and perf_source, which give the cost of each instruction and each source line of a function. */
#include "vtab/analysis/annotate/annotation.h"
#include "vtab/analysis/function_match.h"
#include "vtab/engine/rows.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

/* This is kept between a cursor's scans, so that a join reads a binary's symbols only once. */
typedef struct {
  SymbolSources sources; /* those of the current scan */
  CodeReader *reader;
} OpenCode;

static void free_open_code(void *kept) {
  if (kept) code_reader_free(((OpenCode *)kept)->reader);
  sqlite3_free(kept);
}

typedef struct {
  Rows *rows;
  AnnotationRequest request;
} Annotating;

static int annotate(void *context, const SymbolSources *sources) {
  Annotating *task = context;
  Rows *rows = task->rows;
  if (!rows->kept && !(rows->kept = items_new_filled(1, sizeof(OpenCode), 0))) return SQLITE_NOMEM;
  OpenCode *code = rows->kept;
  code->sources = *sources;
  if (!code->reader && !(code->reader = code_reader_new(&code->sources))) return SQLITE_NOMEM;
  task->request.reader = code->reader;
  return annotation_build(rows->state, &task->request, sources);
}

static int open_rows(Rows *rows, bool is_by_line) {
  Profile *profile = rows->dataset.data;
  Selection storage, *selection;
  TRY(rows_selection(rows, 1, &storage, &selection));
  bool *is_match = NULL;
  int rc = function_match(&profile->stacks, rows->arguments[0], rows->table->name, &is_match, rows->job);
  Annotating task = {rows,
                     {&profile->shown, &profile->stacks, is_match, selection, is_by_line, profile->options.source}};
  if (!rc) rc = profile_read_files(profile, annotate, &task, rows->job);
  sqlite3_free(is_match);
  if (!rc) return rows_use_array(rows, &((Annotation *)rows->state)->rows);
  free_open_code(rows->kept); /* a binary may be half open */
  rows->kept = NULL;
  return rc;
}

static int open_instructions(Rows *rows) {
  TRY(open_rows(rows, false));
  const char *advice = ((const Annotation *)rows->state)->listing.missing_library;
  Profile *profile = rows->dataset.data;
  if (advice) profile->missing_disassembler = advice;
  return SQLITE_OK;
}

static int open_lines(Rows *rows) { return open_rows(rows, true); }
static void clear_annotation(void *state) { annotation_free(state); }

static const AnnotationRow *row(const At *at) { return at_item(at); }
static const Place *place(const At *at) { return row(at)->place; }
static const Function *function(const At *at) { return &profile_at(at)->stacks.functions.items[place(at)->function]; }
static uint32_t to_event(const At *at) { return row(at)->event; }

static Cell get_function(const At *at) { return cell_text(function(at)->name); }
static Cell get_module(const At *at) { return cell_text(function(at)->module); }
static Cell get_file(const At *at) { return cell_text(function(at)->file); }
static Cell get_symbol(const At *at) { return cell_text(function(at)->symbol); }
static Cell get_holder(const At *at) { return cell_text(place(at)->holder); }
static Cell get_address(const At *at) { return cell_integer((int64_t)place(at)->address); }
static Cell get_symbol_offset(const At *at) { return cell_optional(place(at)->symbol_offset); }
static Cell get_text(const At *at) { return cell_copy(place(at)->text); }
static Cell get_jump_target(const At *at) { return cell_optional(place(at)->jump_target); }
static Cell get_source_file(const At *at) { return cell_text(place(at)->file); }
static Cell get_line(const At *at) { return cell_id(place(at)->line); }
static Cell get_inlined(const At *at) { return cell_text(place(at)->inlined); }

static Weight event_period(const At *at) {
  return ((const Annotation *)at->rows->state)->reach.event_periods[row(at)->event];
}
static Cell get_self_pct(const At *at) { return cell_percent(row(at)->self.period, event_period(at)); }
static Cell get_total_pct(const At *at) { return cell_percent(row(at)->total.period, event_period(at)); }

// clang-format off
#define FUNCTION_COLUMNS                                                \
  {"event", "TEXT", get_event_label, .flags = COMMON, .via = to_event}, \
  {"event_id", "INTEGER", FIELD(AnnotationRow, event), SORTED | COMMON}, \
  {"function", "TEXT", get_function, .flags = COMMON},                  \
  {"module", "TEXT", get_module, .flags = COMMON},                      \
  {"file", "TEXT", get_file, .flags = COMMON}
// clang-format on

static const Column annotate_columns[] = {
    FUNCTION_COLUMNS,
    {"symbol", "TEXT", get_holder, .flags = COMMON},
    {"address", "INTEGER", get_address},
    {"symbol_offset", "INTEGER", get_symbol_offset},
    {"instruction", "TEXT", get_text},
    {"jump_target", "INTEGER", get_jump_target},
    {"source_file", "TEXT", get_source_file, .flags = COMMON},
    {"line", "INTEGER", get_line},
    {"inlined_function", "TEXT", get_inlined, .flags = COMMON},
    FIGURE_COLUMNS(AnnotationRow, get_self_pct, get_total_pct),
    {0},
};
const Table annotate_table = {"perf_annotate",
                              annotate_columns,
                              STAGE_STACKS,
                              300,
                              open_instructions,
                              sizeof(Annotation),
                              clear_annotation,
                              {"in_function", "selection"},
                              .required_arguments = 1,
                              .is_direct_only = true,
                              .free_kept = free_open_code};

static const Column source_columns[] = {
    FUNCTION_COLUMNS,
    {"symbol", "TEXT", get_symbol, .flags = COMMON},
    {"source_file", "TEXT", get_source_file, .flags = COMMON},
    {"line", "INTEGER", get_line},
    {"text", "TEXT", get_text},
    FIGURE_COLUMNS(AnnotationRow, get_self_pct, get_total_pct),
    {0},
};
const Table source_table = {"perf_source",
                            source_columns,
                            STAGE_STACKS,
                            100,
                            open_lines,
                            sizeof(Annotation),
                            clear_annotation,
                            {"in_function", "selection"},
                            .required_arguments = 1,
                            .is_direct_only = true,
                            .free_kept = free_open_code};
