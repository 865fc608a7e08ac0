#include "vtab/engine/cursor.h"

#include "vtab/engine/narrowing.h"
#include "vtab/engine/plan.h"

/* The first version of SQLite that passes arguments to a table function on the right of a RIGHT or FULL JOIN. */
enum { PASSES_RIGHT_ARGUMENTS = 3042000 };
#define RIGHT_JOIN_ADVICE \
  "SQLite before 3.42 passes none on the right of a RIGHT or FULL JOIN, so put the call in a WITH ... AS MATERIALIZED"

/* The rows of a table function, kept while its arguments stay the same. */
typedef struct {
  bool is_open;
  Rows rows;
  sqlite3_value *arguments[MAX_ARGUMENTS];
} OpenCall;

typedef struct Cursor {
  sqlite3_vtab_cursor base;
  Rows *rows; /* the table's or the call's; NULL before the first filter */
  OpenCall *call;
  Collations collations;
  Candidates candidates;
  RowRange range; /* the current stretch of the candidates */
  int64_t position, stop, step;
} Cursor;

int table_open_rows(VirtualTable *table, Job *job) {
  if (!table->is_open) TRY(rows_open(&table->rows, (sqlite3_value *[MAX_ARGUMENTS]){0}, job));
  table->is_open = true;
  return SQLITE_OK;
}

int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
  Cursor *cursor = items_new_filled(1, sizeof *cursor, 0);
  ((VirtualTable *)base)->just_opened = cursor;
  if (!cursor) return SQLITE_NOMEM;
  *out = &cursor->base;
  return SQLITE_OK;
}

static void forget_call(OpenCall *call) {
  rows_close(&call->rows);
  call->is_open = false;
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    sqlite3_value_free(call->arguments[i]);
    call->arguments[i] = NULL;
  }
}

/* SQLite gives each run of a correlated subquery a new cursor, and only then closes the old one. The new one takes over
 * the call, so that constant arguments are not worked out again. */
static void hand_over(Cursor *old, Cursor *new) {
  new->call = old->call;
  new->collations = old->collations;
  old->call = NULL;
}

int cursor_close(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  VirtualTable *table = (VirtualTable *)base->pVtab;
  if (table->just_opened && table->just_opened != cursor) hand_over(cursor, table->just_opened);
  table->just_opened = NULL;
  OpenCall *call = cursor->call;
  if (call) forget_call(call);
  if (call && call->rows.kept) call->rows.table->free_kept(call->rows.kept);
  sqlite3_free(call);
  candidates_free(&cursor->candidates);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static bool values_are_identical(sqlite3_value *a, sqlite3_value *b) {
  if (!a || !b) return a == b;
  int type = sqlite3_value_type(a);
  if (type != sqlite3_value_type(b)) return false;
  if (type == SQLITE_INTEGER) return sqlite3_value_int64(a) == sqlite3_value_int64(b);
  if (type == SQLITE_FLOAT) return sqlite3_value_double(a) == sqlite3_value_double(b);
  const void *a_bytes = sqlite3_value_blob(a), *b_bytes = sqlite3_value_blob(b);
  int size = sqlite3_value_bytes(a);
  return a_bytes && b_bytes && size == sqlite3_value_bytes(b) && !memcmp(a_bytes, b_bytes, (size_t)size);
}

static int open_call(Cursor *cursor, sqlite3_value **arguments, Job *job) {
  const Rows *plain = &((VirtualTable *)cursor->base.pVtab)->rows;
  if (!cursor->call) {
    if (!(cursor->call = sqlite3_malloc(sizeof *cursor->call))) return SQLITE_NOMEM;
    *cursor->call = (OpenCall){.rows = {plain->table, plain->dataset, plain->host}};
  }
  OpenCall *call = cursor->call;
  cursor->rows = &call->rows;
  bool is_same = call->is_open;
  for (int i = 0; is_same && i < MAX_ARGUMENTS; i++) is_same = values_are_identical(arguments[i], call->arguments[i]);
  if (is_same) return SQLITE_OK;
  forget_call(call);
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    if (arguments[i] && !(call->arguments[i] = sqlite3_value_dup(arguments[i]))) return SQLITE_NOMEM;
  }
  TRY(rows_open(&call->rows, call->arguments, job));
  call->is_open = true;
  return SQLITE_OK;
}

/* Takes the arguments off the front of the plan and its values. */
static int open_rows(Cursor *cursor, int plan_bits, const char **plan, sqlite3_value ***values, Job *job) {
  VirtualTable *table = (VirtualTable *)cursor->base.pVtab;
  const Table *declared = table->rows.table;
  bool is_call = declared->is_volatile || (*plan && **plan == PLAN_ARGUMENT);
  bool may_be_withheld = plan_bits & PLAN_LACKS_ARGUMENT && sqlite3_libversion_number() < PASSES_RIGHT_ARGUMENTS;
  cursor->rows = &table->rows;
  if (table->is_open && !is_call && !may_be_withheld) return SQLITE_OK;
  sqlite3_value *arguments[MAX_ARGUMENTS] = {0};
  for (PlanStep step; *plan && **plan == PLAN_ARGUMENT && plan_next(plan, &step);)
    arguments[step.number] = *(*values)++;
  for (int i = 0; i < declared->required_arguments; i++) {
    if (arguments[i]) continue;
    return job_fail(job, "%s lacks its argument '%s'; it takes at least %d%s", declared->name, declared->arguments[i],
                    declared->required_arguments, may_be_withheld ? ". If you gave it, " RIGHT_JOIN_ADVICE : "");
  }
  if (may_be_withheld)
    return job_fail(job, "%s lacks an argument that the query names; " RIGHT_JOIN_ADVICE, declared->name);
  return is_call ? open_call(cursor, arguments, job) : table_open_rows(table, job);
}

static int next_stretch(Cursor *cursor) {
  bool backwards = cursor->candidates.backwards;
  int rc = candidates_next(&cursor->candidates, &cursor->range);
  cursor->step = backwards ? -1 : 1;
  cursor->position = backwards ? cursor->range.end - INT64_C(1) : cursor->range.first;
  cursor->stop = backwards ? cursor->range.first - INT64_C(1) : cursor->range.end;
  return rc;
}

static int filter(Cursor *cursor, int plan_bits, const char *plan, sqlite3_value **values, Job *job) {
  cursor->position = cursor->stop = 0;
  TRY(open_rows(cursor, plan_bits, &plan, &values, job));
  candidates_reset(&cursor->candidates, cursor->rows, plan_bits & PLAN_BACKWARDS);
  TRY(candidates_narrow(&cursor->candidates, plan_bits, plan, values, &cursor->collations, job));
  return next_stretch(cursor);
}

int cursor_filter(sqlite3_vtab_cursor *base, int plan_bits, const char *plan, int argc, sqlite3_value **argv) {
  (void)argc;
  VirtualTable *table = (VirtualTable *)base->pVtab;
  Job job = {table->db};
  table->just_opened = NULL;
  int rc = filter((Cursor *)base, plan_bits, plan, argv, &job);
  return rc ? job_end_table(&job, rc, base->pVtab) : SQLITE_OK;
}

int cursor_next(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  if ((cursor->position += cursor->step) == cursor->stop) return next_stretch(cursor);
  int64_t ahead = cursor->position + PREFETCH_DISTANCE;
  if (ahead < cursor->stop) rows_prefetch(cursor->rows, range_row(&cursor->range, (uint32_t)ahead));
  return SQLITE_OK;
}

int cursor_eof(sqlite3_vtab_cursor *base) { return ((Cursor *)base)->position == ((Cursor *)base)->stop; }

static uint32_t cursor_row(const Cursor *cursor) { return range_row(&cursor->range, (uint32_t)cursor->position); }

int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = cursor_row((Cursor *)base);
  return SQLITE_OK;
}

int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number) {
  Cursor *cursor = (Cursor *)base;
  const VirtualTable *table = (VirtualTable *)base->pVtab;
  Rows *rows = cursor->rows;
  if (number >= table->column_count) {
    sqlite3_value *argument = rows == &table->rows ? NULL : cursor->call->arguments[number - table->column_count];
    if (argument) sqlite3_result_value(context, argument);
    return SQLITE_OK;
  }
  const Column *column = &rows->table->columns[number];
  if (column->needs & ~rows->met) {
    Job job = {table->db};
    int rc = rows_prepare(rows, column->needs, &job);
    if (rc) return job_end_table(&job, rc, base->pVtab);
  }
  int64_t ahead = cursor->position + PREFETCH_DISTANCE;
  if (column->prefetch && cursor->step > 0 && ahead < cursor->stop)
    rows_prefetch_cell(rows, column, range_row(&cursor->range, (uint32_t)ahead));
  return cell_return(rows_cell(rows, column, cursor_row(cursor)), context);
}
