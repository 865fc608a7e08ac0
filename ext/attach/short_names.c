/* Each scan of a short name runs a query on the only attached profile. A short name therefore also works with a saved
 * file that is attached as a plain database, and keeps no reference to a profile between statements. */
#include "ext/attach/short_names.h"

#include <math.h>

#include "ext/core/profiles.h"

enum { MOST_COLUMNS = 9 };

typedef struct {
  const char *name, *type;
  double rows_per_key; /* 0 unless the profile can look a value up */
  bool is_sorted;
} ShortColumn;

typedef struct {
  const char *name, *table;
  double typical_rows;
  ShortColumn columns[MOST_COLUMNS + 1];
} ShortName;

// clang-format off
static const ShortName short_names[] = {
    {"sched_slice", "perf_sched_slice", 500000,
     {{"id", "INTEGER", 1, true}, {"ts", "INTEGER", 2, true}, {"dur", "INTEGER"}, {"cpu", "INTEGER"},
      {"utid", "INTEGER", 2000}, {"end_state", "TEXT"}, {"priority", "INTEGER"}, {"ucpu", "INTEGER"}}},
    {"cpu", "perf_cpu", 16,
     {{"id", "INTEGER", 1}, {"ucpu", "INTEGER", 1}, {"cpu", "INTEGER", 1}, {"cluster_id", "INTEGER"},
      {"processor", "TEXT"}, {"machine_id", "INTEGER"}, {"capacity", "INTEGER"}, {"arg_set_id", "INTEGER"}}},
    {"ftrace_event", "perf_ftrace_event", 1000000,
     {{"id", "INTEGER", 1, true}, {"ts", "INTEGER", 2, true}, {"name", "TEXT"}, {"cpu", "INTEGER"},
      {"utid", "INTEGER", 2000}, {"arg_set_id", "INTEGER", 1, true}, {"common_flags", "INTEGER"}, {"ucpu", "INTEGER"}}},
    {"args", "perf_args", 5000000,
     {{"id", "INTEGER"}, {"arg_set_id", "INTEGER", 5, true}, {"flat_key", "TEXT"}, {"key", "TEXT"},
      {"int_value", "INTEGER"}, {"string_value", "TEXT"}, {"real_value", "REAL"}, {"value_type", "TEXT"},
      {"display_value", "TEXT"}}},
    {"counter_track", "perf_any_counter_track", 50,
     {{"id", "INTEGER", 1}, {"name", "TEXT"}, {"type", "TEXT"}, {"unit", "TEXT"}}},
    {"cpu_counter_track", "perf_cpu_counter_track", 50,
     {{"id", "INTEGER", 1}, {"name", "TEXT"}, {"type", "TEXT"}, {"unit", "TEXT"}, {"cpu", "INTEGER"}}},
};
// clang-format on

/* A prepared query of the profile, and the plan that it carries out. */
typedef struct {
  sqlite3_stmt *statement;
  char *plan;
  int used;
} Query;

typedef struct {
  sqlite3_vtab base;
  sqlite3 *db;
  const ShortName *declared;
  uint32_t cursors;

  /* This keeps the query of the last cursor that was closed, for the next to reuse. SQLite opens a new cursor for each
   * run of a correlated subquery before it closes the old one, so the count of cursors stays above zero. */
  Query spare;
} ShortTable;

typedef struct {
  sqlite3_vtab_cursor base;
  Query query;
  bool has_row;
} ShortCursor;

static void query_free(Query *query) {
  sqlite3_finalize(query->statement);
  sqlite3_free(query->plan);
  *query = (Query){0};
}

static int short_connect(sqlite3 *db, void *name, int argc, const char *const *argv, sqlite3_vtab **out,
                         char **message) {
  (void)argc, (void)argv, (void)message;
  const ShortName *declared = name;
  sqlite3_str *text = sqlite3_str_new(db);
  for (const ShortColumn *column = declared->columns; column->name; column++)
    sqlite3_str_appendf(text, "%s%s %s", column == declared->columns ? "CREATE TABLE x(" : ",", column->name,
                        column->type);
  sqlite3_str_appendall(text, ")");
  char *sql = sqlite3_str_finish(text);
  int rc = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  TRY(rc);
  TRY(sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY));
  ShortTable *table = sqlite3_malloc(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  *table = (ShortTable){.db = db, .declared = declared};
  *out = &table->base;
  return SQLITE_OK;
}

static int short_disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

/* Gives the operator of a condition that can be passed on to the profile, or NULL. Ranges of text are not passed on,
 * because their meaning depends on the other operand's affinity, which a bound value lacks. */
static const char *operator_of(sqlite3_index_info *info, int index, const ShortColumn *column) {
  bool is_text = *column->type == 'T';
  if (is_text && sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") != 0) return NULL;
  switch (info->aConstraint[index].op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return "=";
    case SQLITE_INDEX_CONSTRAINT_IS:
      return "IS";
    case SQLITE_INDEX_CONSTRAINT_LT:
      return is_text ? NULL : "<";
    case SQLITE_INDEX_CONSTRAINT_LE:
      return is_text ? NULL : "<=";
    case SQLITE_INDEX_CONSTRAINT_GT:
      return is_text ? NULL : ">";
    case SQLITE_INDEX_CONSTRAINT_GE:
      return is_text ? NULL : ">=";
    default:
      return NULL;
  }
}

/* A rowid is the id, which is every table's first column. */
static const ShortColumn *column_at(const ShortName *declared, int number) {
  return &declared->columns[MAX(number, 0)];
}

/* Appends the conditions that the profile can test, and estimates the rows that it will visit. SQLite scans once for
 * each item of an IN, so an IN is passed on only if the profile can look the column up. */
static double append_conditions(sqlite3_str *plan, const ShortName *declared, sqlite3_index_info *info) {
  double rows = declared->typical_rows;
  for (int i = 0, count = 0; i < info->nConstraint; i++) {
    const ShortColumn *column = column_at(declared, info->aConstraint[i].iColumn);
    const char *comparison = info->aConstraint[i].usable ? operator_of(info, i, column) : NULL;
    if (!comparison || (!column->rows_per_key && sqlite3_vtab_in(info, i, -1))) continue;
    sqlite3_str_appendf(plan, " %s %s %s ?", count ? "AND" : "WHERE", column->name, comparison);
    info->aConstraintUsage[i].argvIndex = ++count;
    if (*comparison == '<' || *comparison == '>') {
      if (column->is_sorted) rows = ceil(rows / 16);
    } else if (column->rows_per_key) {
      rows = MIN(rows, column->rows_per_key);
    }
  }
  return rows;
}

/* idxStr is the query's text after the table's name, and idxNum has a bit for each column that is read. */
static int short_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
  const ShortName *declared = ((ShortTable *)base)->declared;
  sqlite3_str *plan = sqlite3_str_new(NULL);
  sqlite3_str_appendall(plan, " ");
  info->estimatedCost = append_conditions(plan, declared, info);
  info->estimatedRows = (int64_t)info->estimatedCost;
  info->orderByConsumed = info->nOrderBy == 1 && column_at(declared, info->aOrderBy->iColumn)->is_sorted;
  if (info->orderByConsumed)
    sqlite3_str_appendf(plan, " ORDER BY %s%s", column_at(declared, info->aOrderBy->iColumn)->name,
                        info->aOrderBy->desc ? " DESC" : "");
  info->idxNum = (int)(info->colUsed % (1U << MOST_COLUMNS));
  info->idxStr = sqlite3_str_finish(plan);
  info->needToFreeIdxStr = true;
  return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int short_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
  ShortCursor *cursor = items_new_filled(1, sizeof *cursor, 0);
  if (!cursor) return SQLITE_NOMEM;
  ((ShortTable *)table)->cursors++;
  *out = &cursor->base;
  return SQLITE_OK;
}

static int short_close(sqlite3_vtab_cursor *base) {
  ShortCursor *cursor = (ShortCursor *)base;
  ShortTable *table = (ShortTable *)base->pVtab;
  query_free(&table->spare);
  sqlite3_reset(cursor->query.statement);
  table->spare = cursor->query;
  if (!--table->cursors) query_free(&table->spare);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static int query_prepare(Query *query, const ShortName *declared, int used, const char *plan, Job *job) {
  const char *schema = NULL;
  TRY(find_profile_with(declared->table, declared->name, &schema, job));
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendall(text, "SELECT id");
  for (int i = 1; declared->columns[i].name; i++)
    sqlite3_str_appendf(text, ", %s", used >> i & 1 ? declared->columns[i].name : "NULL");
  char *list = sqlite3_str_finish(text);
  int rc = list ? job_prepare(job, &query->statement, "%s FROM \"%w\".%s%s", list, schema, declared->table, plan)
                : SQLITE_NOMEM;
  sqlite3_free(list);
  TRY(rc);
  query->plan = sqlite3_mprintf("%s", plan);
  query->used = used;
  return query->plan ? SQLITE_OK : SQLITE_NOMEM;
}

static bool query_serves(const Query *query, int used, const char *plan) {
  return query->plan && query->used == used && !strcmp(query->plan, plan);
}

static int step(ShortCursor *cursor, Job *job) {
  int rc = sqlite3_step(cursor->query.statement);
  cursor->has_row = rc == SQLITE_ROW;
  return rc == SQLITE_ROW || rc == SQLITE_DONE ? SQLITE_OK : job_adopt_error(job, rc);
}

static int start(ShortCursor *cursor, int used, const char *plan, int count, sqlite3_value **values, Job *job) {
  ShortTable *table = (ShortTable *)cursor->base.pVtab;
  cursor->has_row = false;
  if (!query_serves(&cursor->query, used, plan)) {
    query_free(&cursor->query);
    if (query_serves(&table->spare, used, plan)) {
      cursor->query = table->spare;
      table->spare = (Query){0};
    } else {
      TRY(query_prepare(&cursor->query, table->declared, used, plan, job));
    }
  }
  sqlite3_reset(cursor->query.statement);
  for (int i = 0; i < count; i++) TRY(sqlite3_bind_value(cursor->query.statement, i + 1, values[i]));
  return step(cursor, job);
}

static int short_filter(sqlite3_vtab_cursor *base, int used, const char *plan, int count, sqlite3_value **values) {
  Job job = {((ShortTable *)base->pVtab)->db};
  int rc = start((ShortCursor *)base, used, plan, count, values, &job);
  return rc ? job_end_table(&job, rc, base->pVtab) : SQLITE_OK;
}

static int short_next(sqlite3_vtab_cursor *base) {
  Job job = {((ShortTable *)base->pVtab)->db};
  int rc = step((ShortCursor *)base, &job);
  return rc ? job_end_table(&job, rc, base->pVtab) : SQLITE_OK;
}

static int short_eof(sqlite3_vtab_cursor *base) { return !((ShortCursor *)base)->has_row; }

static int short_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number) {
  sqlite3_result_value(context, sqlite3_column_value(((ShortCursor *)base)->query.statement, number));
  return SQLITE_OK;
}

static int short_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = sqlite3_column_int64(((ShortCursor *)base)->query.statement, 0);
  return SQLITE_OK;
}

static const sqlite3_module methods = {
    .xConnect = short_connect,
    .xBestIndex = short_best_index,
    .xDisconnect = short_disconnect,
    .xOpen = short_open,
    .xClose = short_close,
    .xFilter = short_filter,
    .xNext = short_next,
    .xEof = short_eof,
    .xColumn = short_column,
    .xRowid = short_rowid,
};

/* Sets the bit of each short name that is a module already. */
static int note_module(void *taken, int count, char **values, char **names) {
  (void)count, (void)names;
  for (size_t i = 0; i < COUNT_OF(short_names); i++) {
    if (!sqlite3_stricmp(values[0], short_names[i].name)) *(unsigned *)taken |= 1U << i;
  }
  return SQLITE_OK;
}

int short_names_register(Connection *connection) {
  unsigned taken = 0;
  if (sqlite3_exec(connection->db, "PRAGMA module_list", note_module, &taken, NULL) == SQLITE_NOMEM)
    return SQLITE_NOMEM;
  for (size_t i = 0; i < COUNT_OF(short_names); i++) {
    if (taken >> i & 1) continue;
    TRY(sqlite3_create_module(connection->db, short_names[i].name, &methods, (void *)&short_names[i]));
    TRY(array_push(&connection->yielding_tables, short_names[i].name));
  }
  return SQLITE_OK;
}
