#include "vtab/engine/cursor.h"

#include "vtab/engine/grouping.h"
#include "vtab/engine/plan.h"

typedef struct {
  sqlite3_vtab_cursor base;
  Rows *rows; /* the table's, or `called` */
  bool is_called;
  Rows called; /* kept while the arguments stay the same */
  sqlite3_value *arguments[MAX_ARGUMENTS];
  RowRange range;   /* the rows to visit */
  KeyedColumn list; /* the range's, where no index has it */
  int64_t position, stop, step;
} Cursor;

int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
  const Rows *rows = &((VirtualTable *)base)->rows;
  Cursor *cursor = sqlite3_malloc(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  *cursor = (Cursor){.called = {rows->table, rows->dataset, rows->host}};
  *out = &cursor->base;
  return SQLITE_OK;
}

static void forget_call(Cursor *cursor) {
  rows_close(&cursor->called);
  cursor->is_called = false;
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    sqlite3_value_free(cursor->arguments[i]);
    cursor->arguments[i] = NULL;
  }
}

int cursor_close(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  forget_call(cursor);
  if (cursor->called.kept) cursor->called.table->free_kept(cursor->called.kept);
  chunked_free(&cursor->list);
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

static int call(Cursor *cursor, sqlite3_value **arguments, Job *job) {
  cursor->rows = &cursor->called;
  bool is_same = cursor->is_called;
  for (int i = 0; is_same && i < MAX_ARGUMENTS; i++) is_same = values_are_identical(arguments[i], cursor->arguments[i]);
  if (is_same) return SQLITE_OK;
  forget_call(cursor);
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    if (arguments[i] && !(cursor->arguments[i] = sqlite3_value_dup(arguments[i]))) return SQLITE_NOMEM;
  }
  TRY(rows_open(&cursor->called, cursor->arguments, job));
  cursor->is_called = true;
  return SQLITE_OK;
}

/* Takes the arguments off the front of the plan and its values. */
static int open_rows(Cursor *cursor, const char **plan, sqlite3_value ***values, Job *job) {
  VirtualTable *table = (VirtualTable *)cursor->base.pVtab;
  const Table *declared = table->rows.table;
  bool is_call = declared->is_volatile || (*plan && **plan == PLAN_ARGUMENT);
  cursor->rows = &table->rows;
  if (table->is_open && !is_call) return SQLITE_OK;
  sqlite3_value *arguments[MAX_ARGUMENTS] = {0};
  for (PlanStep step; *plan && **plan == PLAN_ARGUMENT && plan_next(plan, &step);)
    arguments[step.number] = *(*values)++;
  for (int i = 0; i < declared->required_arguments; i++) {
    if (arguments[i]) continue;
    return job_fail(job, "%s lacks its argument '%s'; it takes at least %d", declared->name, declared->arguments[i],
                    declared->required_arguments);
  }
  if (is_call) return call(cursor, arguments, job);
  TRY(rows_open(&table->rows, arguments, job));
  table->is_open = true;
  return SQLITE_OK;
}

/* Makes `list` the cursor's own, and its range all of it. */
static void adopt_list(Cursor *cursor, KeyedColumn list) {
  chunked_free(&cursor->list);
  cursor->list = list;
  cursor->range = (RowRange){&cursor->list, 0, list.count};
}

/* Keeps the shorter of the cursor's list and the one for `column = value`. */
static int look_up(Cursor *cursor, const Column *column, sqlite3_value *value, Job *job) {
  KeyedColumn room = {0};
  RowRange found, *range = &cursor->range;
  int rc = rows_look_up(cursor->rows, column, false, value, &room, &found, job);
  if (rc || !found.list || (range->list && found.end - found.first >= range->end - range->first)) {
    chunked_free(&room);
  } else if (found.list == &room) {
    adopt_list(cursor, room);
  } else {
    *range = found;
  }
  return rc;
}

/* The first position in the range whose row is `row` or a later one. */
static uint32_t position_of_row(RowRange range, uint32_t row) {
  if (range.first == range.end || range_row(&range, range.end - 1) < row) return range.end;
  while (range_row(&range, range.first) < row) {
    uint32_t middle = range.first + (range.end - range.first) / 2;
    if (range_row(&range, middle) < row) {
      range.first = middle + 1;
    } else {
      range.end = middle;
    }
  }
  return range.first;
}

static int find_in_row_order(Cursor *cursor, const char *plan, sqlite3_value **values, Job *job) {
  Rows *rows = cursor->rows;
  const Column *grouping[MAX_GROUPING_COLUMNS];
  int grouping_count = 0;
  RowRange bounds = {.end = rows->count}, *range = &cursor->range;
  for (PlanStep step; plan_next(&plan, &step);) {
    const Column *column = &rows->table->columns[step.number];
    TRY(rows_prepare(rows, column->needs, job));
    if (step.operation == PLAN_GROUP) {
      grouping[grouping_count++] = column;
    } else if (step.operation == PLAN_LOOKUP) {
      TRY(look_up(cursor, column, *values++, job));
    } else {
      rows_narrow(rows, column, plan_comparison(step.operation), *values++, &bounds);
    }
  }
  *range = range->list
               ? (RowRange){range->list, position_of_row(*range, bounds.first), position_of_row(*range, bounds.end)}
               : bounds;
  if (!grouping_count) return SQLITE_OK;
  KeyedColumn grouped = {0};
  int rc = rows_group(rows, *range, grouping, grouping_count, &grouped, job);
  adopt_list(cursor, grouped);
  return rc;
}

/* For a key that the index cannot look up: all rows, in the column's order. */
static int merge_keys(Cursor *cursor, const Column *column, Job *job) {
  RowRange all;
  TRY(rows_index(cursor->rows, column, true, &all, job));
  TRY(chunked_resize(&cursor->list, all.end));
  for (uint32_t i = 0; i < all.end; i++) {
    uint32_t row = range_row(&all, i);
    *chunked_at(&cursor->list, i) = (Keyed){sort_key_of(rows_cell(cursor->rows, column, row).integer), row};
  }
  cursor->range = (RowRange){&cursor->list, 0, all.end};
  return keyed_column_sort(&cursor->list);
}

static int find_in_range_index(Cursor *cursor, const Column *column, const char *plan, sqlite3_value **values,
                               Job *job) {
  PlanStep step;
  if (column->range_key && plan_next(&plan, &step)) {
    TRY(rows_look_up(cursor->rows, column, true, *values++, &cursor->list, &cursor->range, job));
  } else {
    TRY(rows_index(cursor->rows, column, true, &cursor->range, job));
  }
  if (!cursor->range.list) TRY(merge_keys(cursor, column, job));
  while (plan_next(&plan, &step))
    rows_narrow(cursor->rows, column, plan_comparison(step.operation), *values++, &cursor->range);
  return SQLITE_OK;
}

static int filter(Cursor *cursor, bool backwards, const char *plan, sqlite3_value **values, Job *job) {
  cursor->position = cursor->stop = 0;
  cursor->range = (RowRange){0};
  TRY(open_rows(cursor, &plan, &values, job));
  const char *peek = plan;
  PlanStep first;
  const Column *column = plan_next(&peek, &first) && first.operation != PLAN_LOOKUP && first.operation != PLAN_GROUP
                             ? &cursor->rows->table->columns[first.number]
                             : NULL;
  TRY(column && column->has_range_index ? find_in_range_index(cursor, column, plan, values, job)
                                        : find_in_row_order(cursor, plan, values, job));
  cursor->step = backwards ? -1 : 1;
  cursor->position = backwards ? cursor->range.end - INT64_C(1) : cursor->range.first;
  cursor->stop = backwards ? cursor->range.first - INT64_C(1) : cursor->range.end;
  return SQLITE_OK;
}

int cursor_filter(sqlite3_vtab_cursor *base, int direction, const char *plan, int argc, sqlite3_value **argv) {
  (void)argc;
  Job job = {((VirtualTable *)base->pVtab)->db};
  int rc = filter((Cursor *)base, direction == PLAN_BACKWARDS, plan, argv, &job);
  return rc ? job_end_table(&job, rc, base->pVtab) : SQLITE_OK;
}

int cursor_next(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  cursor->position += cursor->step;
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
    sqlite3_value *argument = cursor->arguments[number - table->column_count];
    if (argument && rows == &cursor->called) sqlite3_result_value(context, argument);
    return SQLITE_OK;
  }
  const Column *column = &rows->table->columns[number];
  if (column->needs & ~rows->met) {
    Job job = {table->db};
    int rc = rows_prepare(rows, column->needs, &job);
    if (rc) return job_end_table(&job, rc, base->pVtab);
  }
  return cell_return(rows_cell(rows, column, cursor_row(cursor)), context);
}
