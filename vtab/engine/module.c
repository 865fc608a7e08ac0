#include "vtab/engine/module.h"

#include "vtab/engine/cursor.h"
#include "vtab/engine/plan.h"
#include "vtab/engine/rows.h"

static int declare(sqlite3 *db, const Table *table, const Column *not_null, Job *job) {
  sqlite3_str *text = sqlite3_str_new(db);
  for (const Column *column = table->columns; column->name; column++) {
    sqlite3_str_appendf(text, "%s\"%w\" %s%s", column == table->columns ? "CREATE TABLE x(" : ",", column->name,
                        column->type, column == not_null ? " NOT NULL" : "");
  }
  for (const char *const *argument = table->arguments; *argument; argument++) {
    sqlite3_str_appendf(text, ",\"%w\" HIDDEN", *argument);
  }
  sqlite3_str_appendall(text, ")");
  char *sql = sqlite3_str_finish(text);
  int rc = sql ? job_adopt_error(job, sqlite3_declare_vtab(db, sql)) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return rc;
}

/* Opens the rows while a dummy statement runs, since without a running statement each poll would clear an interrupt. An
 * error in the dataset is left for a query to report. */
static int open_while_connecting(VirtualTable *table) {
  Job job = {table->db};
  sqlite3_stmt *running;
  int rc = job_prepare(&job, &running, "SELECT 1");
  if (!rc && (rc = sqlite3_step(running)) == SQLITE_ROW) rc = table_open_rows(table, &job);
  sqlite3_finalize(running);
  sqlite3_free(job.message);
  return rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT ? rc : SQLITE_OK;
}

/* Sets *not_null to the table's timeline, if it has one without NULLs. */
static int find_timeline(VirtualTable *table, const Column **not_null) {
  const Column *column = table->rows.table->columns;
  while (column->name && !(column->flags & TIMELINE)) column++;
  *not_null = NULL;
  if (column->name) TRY(open_while_connecting(table));
  if (table->is_open && table->rows.count && rows_cell(&table->rows, column, 0).kind != CELL_NULL) *not_null = column;
  return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *base) {
  VirtualTable *table = (VirtualTable *)base;
  rows_close(&table->rows);
  table_release(table->rows.table);
  if (table->rows.dataset.kind) table->rows.dataset.kind->release(table->rows.dataset.data);
  sqlite3_free(table);
  return SQLITE_OK;
}

static int connect_table(const TableModule *module, int count, const char *const *words, sqlite3_vtab **out, Job *job) {
  Rows rows = {module->function, module->dataset, module->host};
  int found = rows.table ? SQLITE_OK : module->find(&rows, count, words, job);
  TRY(found == SQLITE_ERROR && module->find_stand_in ? module->find_stand_in(&rows, count, words, job) : found);
  if (!rows.table) return job_fail(job, "the table '%s' was not made by perfsql on this connection", words[2]);
  table_retain(rows.table);
  int rc = rows.table->declare ? rows.table->declare(rows.dataset.data, &rows.table, job) : SQLITE_OK;
  VirtualTable *table = rc ? NULL : sqlite3_malloc(sizeof *table);
  if (!table) {
    table_release(rows.table);
    return rc ? rc : SQLITE_NOMEM;
  }
  *table = (VirtualTable){.db = job->db, .column_count = table_column_count(rows.table), .rows = rows};
  if (rows.dataset.kind) rows.dataset.kind->retain(rows.dataset.data);
  const Column *not_null;
  rc = find_timeline(table, &not_null);
  if (!rc) rc = declare(job->db, rows.table, not_null, job);
  if (!rc)
    rc = sqlite3_vtab_config(job->db, rows.table->is_direct_only ? SQLITE_VTAB_DIRECTONLY : SQLITE_VTAB_INNOCUOUS);
  if (rc) table_disconnect(&table->base);
  if (!rc) *out = &table->base;
  return rc;
}

static int table_connect(sqlite3 *db, void *module, int argc, const char *const *argv, sqlite3_vtab **out,
                         char **message) {
  Job job = {db};
  int rc = connect_table(module, argc, argv, out, &job);
  *message = job.message;
  return rc;
}

/* xCreate must differ from xConnect, or SQLite would also make the module a table under its own name. */
static int table_create(sqlite3 *db, void *module, int argc, const char *const *argv, sqlite3_vtab **out,
                        char **message) {
  TableModule strict = *(const TableModule *)module;
  strict.find_stand_in = NULL;
  return table_connect(db, &strict, argc, argv, out, message);
}

static int table_refuse_creation(sqlite3 *db, void *module, int argc, const char *const *argv, sqlite3_vtab **out,
                                 char **message) {
  (void)db, (void)argc, (void)argv, (void)out;
  *message = sqlite3_mprintf("perfsql: %s", ((const TableModule *)module)->instead_of_creating);
  return SQLITE_ERROR;
}

static int table_refuse_drop(sqlite3_vtab *base) {
  (void)base;
  return SQLITE_READONLY;
}

static int table_refuse_rename(sqlite3_vtab *base, const char *name) {
  (void)name;
  return table_refuse_drop(base);
}

static bool may_be_call(const VirtualTable *table, const sqlite3_index_info *info) {
  const Table *declared = table->rows.table;
  return declared->is_volatile || declared->required_arguments ||
         (declared->arguments[0] && info->colUsed >> MIN(table->column_count, LAST_BIT_OF_USED_COLUMNS));
}

/* Opens the rows if their dataset is ready, since that costs little. It does not poll, because SQLite would take an
 * interrupt from the planner for an error. */
static int open_for_planner(VirtualTable *table) {
  const Table *declared = table->rows.table;
  Dataset dataset = table->rows.dataset;
  if (declared->arguments[0] || (declared->needs && !dataset.kind->is_ready(dataset.data, declared->needs)))
    return SQLITE_OK;
  Job job = {0};
  int rc = table_open_rows(table, &job);
  sqlite3_free(job.message);
  return rc == SQLITE_NOMEM ? rc : SQLITE_OK;
}

static int table_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
  VirtualTable *table = (VirtualTable *)base;
  bool is_call = may_be_call(table, info);
  table->just_opened = NULL;
  if (!is_call) TRY(open_for_planner(table));
  return plan_choose(table->db, table->rows.table, table->is_open && !is_call ? &table->rows : NULL, info);
}

#define SHARED_METHODS                                                                                              \
  .xConnect = table_connect, .xBestIndex = table_best_index, .xDisconnect = table_disconnect, .xOpen = cursor_open, \
  .xClose = cursor_close, .xFilter = cursor_filter, .xNext = cursor_next, .xEof = cursor_eof,                       \
  .xColumn = cursor_column, .xRowid = cursor_rowid

static const sqlite3_module fixed_methods = {SHARED_METHODS, .xCreate = table_refuse_creation,
                                             .xDestroy = table_refuse_drop, .xRename = table_refuse_rename};
static const sqlite3_module creatable_methods = {SHARED_METHODS, .xCreate = table_create, .xDestroy = table_disconnect};
static const sqlite3_module function_methods = {SHARED_METHODS}; /* without xCreate, it exists under its own name */

static void module_free(void *pointer) {
  TableModule *module = pointer;
  table_release(module->function);
  if (module->release) module->release(module->host);
  sqlite3_free(module);
}

int table_module_register(sqlite3 *db, const char *name, TableModule module) {
  TableModule *kept = sqlite3_malloc(sizeof *kept);
  if (!kept) {
    if (module.release) module.release(module.host);
    return SQLITE_NOMEM;
  }
  *kept = module;
  table_retain(module.function);
  const sqlite3_module *methods = module.function              ? &function_methods
                                  : module.instead_of_creating ? &fixed_methods
                                                               : &creatable_methods;
  return sqlite3_create_module_v2(db, name, methods, kept, module_free);
}
