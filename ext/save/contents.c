#include "ext/save/contents.h"

#include "ext/save/inner_tables.h"
#include "ext/save/presorted_index.h"
#include "ext/save/select_list.h"
#include "ext/save/space_tables.h"
#include "ext/save/tree_layout.h"
#include "vtab/engine/module.h"
#include "vtab/engine/rows.h"
#include "vtab/import/saved/format.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/views.h"

extern const char format_sql[];

/* Large pages are quicker to write, but each table and index takes at least one. */
enum { SMALL_PAGE = 4 << 10, LARGE_PAGE = 32 << 10, MANY_SAMPLES = 100000 };

/* These trees may be far larger than the stacks that they are made from. */
static const char *const never_saved[] = {"perf_callees", "perf_callers", NULL};

static const char *const saved_as_views[] = {"perf_script", "perf_frame",  "perf_stack",
                                             "perf_branch", "perf_stream", NULL};

/* These cannot be read over unrelated runs, and are saved empty. */
static const char *const of_one_run[] = {"sched", "thread_state", "perf_thread_report", NULL};

/* These are the indexes of format.sql that grow large. */
static const PresortedIndex large_indexes[] = {
    {"perf_sample_by_ts", "perf_sample", "ts", "id", &sample_table},
    {"perf_sample_by_thread", "perf_sample", "utid", "id", &sample_table},
    {"perf_sample_by_callsite", "perf_sample", "callsite_id", "id", &sample_table},
    {"_callsite_by_frame", "_callsite", "frame_id", "id", &inner_callsite_table},
    {"_callsite_by_run", "_callsite", "run", "id", &inner_callsite_table},
    {"_run_by_above", "_run", "above", "run", &inner_run_table},
    {0},
};

/* Gives SQL for the values of the named columns, each after a comma. If `names` is NULL, that is all columns but the
 * first. */
static int list_values(Job *writer, const Job *caller, Rows rows, const char *const *names, char **values) {
  TRY(rows_open(&rows, (sqlite3_value *[MAX_ARGUMENTS]){0}, writer));
  sqlite3_str *list = sqlite3_str_new(NULL);
  int rc = SQLITE_OK;
  for (const Column *column = rows.table->columns + 1; !rc && column->name; column++) {
    if (names && !text_is_one_of(column->name, names)) continue;
    rc = rows_prepare(&rows, column->needs, writer);
    if (!rc) rc = select_list_append(list, &rows, column, caller);
  }
  rows_close(&rows);
  *values = sqlite3_str_finish(list);
  return rc;
}

/* SQLite searches the table for each id that it is given, but not for an id that it chooses itself, which is the last
 * id plus 1. Only row 0 is therefore inserted with its id. */
static int copy_numbered_rows(Job *writer, const Job *caller, const Table *table, Profile *profile) {
  char *values = NULL;
  int rc = list_values(writer, caller, (Rows){table, profile_dataset(profile)}, NULL, &values);
  if (!rc) {
    rc = job_exec(
        writer,
        "INSERT INTO %s SELECT * FROM live_%s WHERE id = 0; INSERT INTO %s SELECT NULL%s FROM live_%s WHERE id > 0",
        table->name, table->name, table->name, values, table->name);
  }
  sqlite3_free(values);
  return rc;
}

/* Declares the view from which _shown is filled. `names` must be in the order of perf_script's columns. */
static int declare_shown(Job *writer, const Job *caller, Profile *profile) {
  static const char *const names[] = {"comm", "event_id", "period", "fields", NULL};
  char *values = NULL;
  int rc = list_values(writer, caller, (Rows){&script_table, profile_dataset(profile)}, names, &values);
  if (!rc)
    rc = job_exec(writer,
                  "CREATE TEMP VIEW live_shown(sample_id, id, comm, event_id, period, fields) AS "
                  " SELECT sample_id, rowid%s FROM live_perf_script",
                  values);
  sqlite3_free(values);
  return rc;
}

static int copy_table(Job *writer, const Job *caller, const Table *table, Profile *profile, bool has_rows) {
  char *columns;
  TRY(job_query(writer, &columns,
                "SELECT group_concat(format('\"%%w\" %%s%%s', name, type, "
                "iif(cid = 0 AND name = 'id', ' PRIMARY KEY', '')), ', ') FROM pragma_table_info('live_%s')",
                table->name));
  int rc = job_exec(writer, "CREATE TABLE %s(%s)", table->name, columns);
  sqlite3_free(columns);
  if (rc || !has_rows) return rc;
  if (table->columns && column_is_row_id(table->columns) && !strcmp(table->columns->name, "id"))
    return copy_numbered_rows(writer, caller, table, profile);
  return job_exec(writer, "INSERT INTO %s SELECT * FROM live_%s", table->name, table->name);
}

static int register_live(sqlite3 *db, const Table *const *tables, Profile *profile, void *host) {
  for (; *tables; tables++) {
    char name[64];
    TRY(table_module_register(db, sqlite3_snprintf(sizeof name, name, "live_%s", (*tables)->name),
                              (TableModule){*tables, profile_dataset(profile), .host = host}));
  }
  return SQLITE_OK;
}

static int copy_further_fields(Job *writer, const Model *model) {
  FieldSet fields = 0;
  for (uint32_t i = 0; i < model->samplers.count; i++) fields |= model->samplers.items[i].fields;
  sqlite3_str *list = sqlite3_str_new(NULL);
  sqlite3_str_appendall(list, model->files.count > 1 ? "id, file_id" : "id");
  while (fields) {
    const char *name = sample_fields[field_set_take(&fields)].name;
    if (!schema_has_column(writer->db, "main", "perf_sample", name)) sqlite3_str_appendf(list, ", %s", name);
  }
  char *columns = sqlite3_str_finish(list);
  int rc =
      !columns ? SQLITE_NOMEM
      : strcmp(columns, "id") != 0
          ? job_exec(writer,
                     "CREATE TABLE _sample(id INTEGER PRIMARY KEY%s); INSERT INTO _sample SELECT %s FROM live_sample",
                     columns + strlen("id"), columns)
          : SQLITE_OK;
  sqlite3_free(columns);
  return rc;
}

/* Runs format.sql, but builds the large indexes with presorted_index_create. large_indexes must list them in the order
 * of that file. */
static int run_format(Job *writer, const Job *caller, Rows source) {
  const char *rest = format_sql;
  for (const PresortedIndex *index = large_indexes; index->name; index++) {
    char statement[128];
    sqlite3_snprintf(sizeof statement, statement, "CREATE INDEX %s ON %s(%s);", index->name, index->table,
                     index->column);
    const char *place = strstr(rest, statement);
    if (!place) return job_fail(writer, "format.sql lacks %s", statement);
    TRY(job_exec(writer, "%.*s", (int)(place - rest), rest));
    TRY(presorted_index_create(index, source, writer, caller));
    rest = place + strlen(statement);
  }
  return job_exec(writer, "%s", rest);
}

/* No journal is needed, since a file that is not finished is deleted. */
static int write_tables(Job *writer, const Job *caller, Profile *profile, TreeLayout *layout) {
  TRY(register_live(writer->db, catalog, profile, NULL));
  TRY(register_live(writer->db, inner_tables, profile, layout));
  TRY(job_exec(writer,
               "PRAGMA page_size = %d; PRAGMA journal_mode = OFF; BEGIN;"
               "PRAGMA application_id = %d; PRAGMA user_version = %d",
               profile->model.samples.count < MANY_SAMPLES ? SMALL_PAGE : LARGE_PAGE, SAVED_APPLICATION_ID,
               SAVED_FORMAT));
  for (const Table *const *table = catalog; *table; table++) {
    if (!(*table)->required_arguments && !text_is_one_of((*table)->name, saved_as_views) &&
        !text_is_one_of((*table)->name, never_saved))
      TRY(copy_table(writer, caller, *table, profile,
                     profile->model.runs.count == 1 || !text_is_one_of((*table)->name, of_one_run)));
  }
  TRY(copy_further_fields(writer, &profile->model));
  TRY(declare_shown(writer, caller, profile));
  TRY(run_format(writer, caller, (Rows){.dataset = profile_dataset(profile), layout}));
  for (const View *view = profile_views; view->name; view++)
    TRY(job_exec(writer, "CREATE VIEW %s AS %s", view->name, view->query));
  return job_exec(writer, "COMMIT");
}

int contents_write(Profile *profile, Job *writer, Job *caller) {
  TreeLayout layout;
  int rc = tree_layout_build(&layout, &profile->stacks, caller);
  SavedSpaces spaces = {0};
  if (!rc) rc = saved_spaces_build(&spaces, &profile->model, caller);
  if (!rc) rc = register_live(writer->db, space_tables, profile, &spaces);
  if (!rc) rc = write_tables(writer, caller, profile, &layout);
  saved_spaces_free(&spaces);
  tree_layout_free(&layout);
  return rc;
}
