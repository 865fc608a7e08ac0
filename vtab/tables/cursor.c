#include "vtab/tables/cursor.h"

#include "vtab/tables/grouping.h"
#include "vtab/tables/plan.h"

typedef struct {
  sqlite3_vtab_cursor base;
  Rows *rows; /* the table's, or `called` */
  bool is_called;
  Rows called; /* kept while the arguments stay the same */
  sqlite3_value *arguments[MAX_ARGUMENTS];
  const Keyed *list; /* the rows to visit; NULL for a plain range */
  Keyed *owned_list;
  int64_t position, stop, step;
} Cursor;

static const Keyed no_rows;

int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
  const Rows *rows = &((VirtualTable *)base)->rows;
  Cursor *cursor = sqlite3_malloc(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  *cursor = (Cursor){.called = {rows->table, rows->profile, rows->host}};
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
  sqlite3_free(cursor->owned_list);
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

/* Keeps the shorter of the cursor's list, which has *count rows, and the one for `column = value`. */
static int look_up(Cursor *cursor, const Column *column, sqlite3_value *value, uint32_t *count, Job *job) {
  RowList found;
  bool usable;
  TRY(rows_look_up(cursor->rows, column, false, value, &found, &usable, job));
  Keyed *owned = column->search ? found.items : NULL;
  if (usable && (!cursor->list || found.count < *count)) {
    cursor->list = found.count ? found.items : &no_rows;
    *count = found.count;
    sqlite3_free(cursor->owned_list);
    cursor->owned_list = owned;
  } else {
    sqlite3_free(owned);
  }
  return SQLITE_OK;
}

/* How many of the list's rows come before `row`. */
static uint32_t rank_in_list(const Keyed *list, uint32_t count, uint32_t row) {
  if (!count || list[count - 1].id < row) return count;
  uint32_t low = 0;
  while (list[low].id < row) {
    uint32_t middle = low + (count - low) / 2;
    if (list[middle].id < row) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

static int find_in_row_order(Cursor *cursor, const char *plan, sqlite3_value **values, RowRange *range, Job *job) {
  Rows *rows = cursor->rows;
  uint32_t listed = 0;
  const Column *grouping[MAX_GROUPING_COLUMNS];
  int grouping_count = 0;
  *range = (RowRange){0, rows->count};
  for (PlanStep step; plan_next(&plan, &step);) {
    const Column *column = &rows->table->columns[step.number];
    TRY(profile_need(rows->profile, column->needs, job));
    if (step.operation == PLAN_GROUP) {
      grouping[grouping_count++] = column;
      continue;
    }
    TRY(step.operation == PLAN_LOOKUP
            ? look_up(cursor, column, *values++, &listed, job)
            : rows_narrow(rows, column, NULL, plan_comparison(step.operation), *values++, range));
  }
  if (cursor->list)
    *range =
        (RowRange){rank_in_list(cursor->list, listed, range->first), rank_in_list(cursor->list, listed, range->end)};
  if (!grouping_count) return SQLITE_OK;
  Keyed *grouped;
  int rc = rows_group(rows, cursor->list, *range, grouping, grouping_count, &grouped, job);
  sqlite3_free(cursor->owned_list);
  cursor->list = cursor->owned_list = grouped;
  *range = (RowRange){0, range->end - range->first};
  return rc;
}

/* For a key that the index cannot look up: all rows, in the column's order. */
static int merge_keys(Cursor *cursor, const Column *column, RowList *list, Job *job) {
  RowList index;
  TRY(rows_index(cursor->rows, column, true, &index, job));
  sqlite3_free(cursor->owned_list);
  *list = (RowList){cursor->owned_list = items_new(index.count, sizeof *index.items), index.count};
  if (!list->items) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < index.count; i++) {
    list->items[i] =
        (Keyed){sort_key_of(rows_cell(cursor->rows, column, index.items[i].id).integer), index.items[i].id};
  }
  return keyed_sort(list->items, list->count);
}

static int find_in_range_index(Cursor *cursor, const Column *column, const char *plan, sqlite3_value **values,
                               RowRange *range, Job *job) {
  RowList list;
  PlanStep step;
  bool usable = true;
  if (column->range_key && plan_next(&plan, &step)) {
    TRY(rows_look_up(cursor->rows, column, true, *values++, &list, &usable, job));
  } else {
    TRY(rows_index(cursor->rows, column, true, &list, job));
  }
  if (!usable) TRY(merge_keys(cursor, column, &list, job));
  cursor->list = list.count ? list.items : &no_rows;
  *range = (RowRange){0, list.count};
  while (plan_next(&plan, &step))
    TRY(rows_narrow(cursor->rows, column, cursor->list, plan_comparison(step.operation), *values++, range));
  return SQLITE_OK;
}

static int filter(Cursor *cursor, bool backwards, const char *plan, sqlite3_value **values, Job *job) {
  cursor->position = cursor->stop = 0;
  cursor->list = NULL;
  TRY(open_rows(cursor, &plan, &values, job));
  const char *peek = plan;
  PlanStep first;
  const Column *column = plan_next(&peek, &first) && first.operation != PLAN_LOOKUP && first.operation != PLAN_GROUP
                             ? &cursor->rows->table->columns[first.number]
                             : NULL;
  RowRange range;
  TRY(column && column->has_range_index ? find_in_range_index(cursor, column, plan, values, &range, job)
                                        : find_in_row_order(cursor, plan, values, &range, job));
  cursor->step = backwards ? -1 : 1;
  cursor->position = backwards ? range.end - INT64_C(1) : range.first;
  cursor->stop = backwards ? range.first - INT64_C(1) : range.end;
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
  if (ahead < cursor->stop) rows_prefetch(cursor->rows, cursor->list ? cursor->list[ahead].id : (uint32_t)ahead);
  return SQLITE_OK;
}

int cursor_eof(sqlite3_vtab_cursor *base) { return ((Cursor *)base)->position == ((Cursor *)base)->stop; }

static uint32_t cursor_row(const Cursor *cursor) {
  return cursor->list ? cursor->list[cursor->position].id : (uint32_t)cursor->position;
}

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
  if (column->needs) {
    Job job = {table->db};
    int rc = profile_need(rows->profile, column->needs, &job);
    if (rc) return job_end_table(&job, rc, base->pVtab);
  }
  Cell cell = rows_cell(rows, column, cursor_row(cursor));
  if (cell.kind == CELL_INTEGER) {
    sqlite3_result_int64(context, cell.integer);
  } else if (cell.kind == CELL_REAL) {
    sqlite3_result_double(context, cell.real);
  } else if (cell.kind == CELL_TEXT) {
    sqlite3_result_text(context, cell.text, -1, SQLITE_STATIC);
  } else if (cell.kind == CELL_SIZED_TEXT) {
    sqlite3_result_text(context, cell.text, (int)cell.size, SQLITE_TRANSIENT);
  } else if (cell.kind == CELL_BLOB) {
    sqlite3_result_blob(context, cell.text, (int)cell.size, SQLITE_TRANSIENT);
  }
  return cell.kind == CELL_NO_MEMORY ? SQLITE_NOMEM : SQLITE_OK;
}
