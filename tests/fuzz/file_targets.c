/* The fuzz targets whose input is a file that is read while a profile loads. */
#include "tests/fuzz/targets.h"
#include "vtab/engine/rows.h"
#include "vtab/tables/catalog.h"

enum { MOST_ROWS = 2000 };

static void read_table(const Table *declared, Profile *profile, sqlite3_value **arguments, Job *job) {
  Rows rows = {declared, profile_dataset(profile)};
  if ((!declared->declare || !declared->declare(profile, &rows.table, job)) && !rows_open(&rows, arguments, job)) {
    for (const Column *column = rows.table->columns; column->name; column++) {
      if (profile_need(profile, column->needs, job)) continue;
      for (uint32_t row = 0; row < MIN(rows.count, MOST_ROWS); row++) cell_key(rows_cell(&rows, column, row));
    }
    rows_close(&rows);
  }
  if (rows.kept) rows.table->free_kept(rows.kept);
  table_release(rows.table);
}

/* Loads a file and reads every table. It calls the tables' own functions, which is many times faster than SQL. */
static void read_profile(const char *path, const char *more_options) {
  Job job = {shared_db};
  Profile *profile = profile_new();
  sqlite3_stmt *constants;
  require(!job_prepare(&job, &constants,
                       "SELECT 1, 0, -1, 'ts/1us,socket,pid,cgroup,cgroup_namespace,file,line', 'main'") &&
              sqlite3_step(constants) == SQLITE_ROW,
          "SQL runs");
  sqlite3_value *arguments[MAX_ARGUMENTS] = {0}, *none[MAX_ARGUMENTS] = {0};
  sqlite3_value *keys[MAX_ARGUMENTS] = {sqlite3_column_value(constants, 3)};
  sqlite3_value *function[MAX_ARGUMENTS] = {sqlite3_column_value(constants, 4)};
  for (int i = 0; i < 3; i++) arguments[i] = sqlite3_column_value(constants, i);
  require(!options_parse(&profile->options, "symfs=symfs&kallsyms=kallsyms.txt&threads=1", &job) &&
              !options_parse(&profile->options, more_options, &job),
          "the options are good");
  if (!sources_add(&profile->sources, path, &profile->options, &job) && !profile_need(profile, STAGE_STACKS, &job)) {
    for (const Table *const *table = catalog; *table; table++)
      read_table(*table, profile,
                 *table == &report_by_table                             ? keys
                 : *table == &annotate_table || *table == &source_table ? function
                 : (*table)->required_arguments                         ? arguments
                                                                        : none,
                 &job);
  }
  sqlite3_finalize(constants);
  profile_release(profile);
  sqlite3_free(job.message);
}

/* For these two, the parity of the input's length chooses the options. */
void fuzz_recording(Bytes input) { read_profile("input.data", input.left % 2 ? "inlines=1&salvage=1" : ""); }
void fuzz_symbols(Bytes input) { read_profile("perf.data", input.left % 2 ? "inlines=1" : ""); }

enum { EDIT_SIZE = 12, MOST_EDITS = 8 };

/* Changes or deletes rows of a saved file. Random changes to the file's bytes would seldom get past SQLite, so the
 * input is read as an edit: a column's number, the kind of change with a choice of rows, and a value. The statement
 * `columns` turns the column's number into the names of its table, of itself and of the table's first column. */
static void edit_saved(Job *job, sqlite3_stmt *columns, Bytes edit) {
  static const char *const values[] = {"%lld",       "%lld %% 20",          "NULL", "\"%s\" + %lld %% 3", "%lld * 1e3",
                                       "char(%lld)", "CAST(x'ff' AS TEXT)", ""};
  sqlite3_bind_int(columns, 1, bytes_u16(&edit));
  uint16_t how = bytes_u16(&edit);
  long long number = (long long)bytes_u64(&edit);
  if (sqlite3_step(columns) == SQLITE_ROW) {
    const char *table = (const char *)sqlite3_column_text(columns, 0);
    const char *column = (const char *)sqlite3_column_text(columns, 1);
    const char *key = (const char *)sqlite3_column_text(columns, 2), *format = values[how % COUNT_OF(values)];
    char value[200], rows[200];
    if (strstr(format, "%s")) {
      sqlite3_snprintf(sizeof value, value, format, column, number);
    } else {
      sqlite3_snprintf(sizeof value, value, format, number);
    }
    sqlite3_snprintf(sizeof rows, rows, "\"%w\" %% %d = %d", key, 1 + how / 8 % 32, how / 256 % (1 + how / 8 % 32));
    (void)(*value ? job_exec(job, "UPDATE OR REPLACE %s SET \"%w\" = %s WHERE %s", table, column, value, rows)
                  : job_exec(job, "DELETE FROM %s WHERE %s", table, rows));
  }
  sqlite3_reset(columns);
}

/* The input is a byte that picks one of the saved files that seeds.py prepared, and then edits to make to that file. */
void fuzz_saved(Bytes input) {
  Job job = {0};
  char name[20];
  sqlite3_snprintf(sizeof name, name, "original-%d.db", bytes_u8(&input) % 5);
  require(!sqlite3_open(name, &job.db), "the original opens");
  sqlite3_int64 size;
  uint8_t *image = sqlite3_serialize(job.db, "main", &size, 0);
  require(image && !sqlite3_close(job.db), "the original is read");
  replace_file("input.db", (Bytes){image, (size_t)size});
  sqlite3_free(image);
  sqlite3_stmt *columns;
  require(
      !sqlite3_open("input.db", &job.db) && !job_exec(&job, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF") &&
          !job_prepare(&job, &columns, "SELECT * FROM editable WHERE rowid = 1 + ? %% (SELECT count(*) FROM editable)"),
      "the copy opens");
  for (int i = 0; i < MOST_EDITS && input.left >= EDIT_SIZE; i++)
    edit_saved(&job, columns, bytes_take(&input, EDIT_SIZE, 1));
  sqlite3_finalize(columns);
  sqlite3_close(job.db);
  sqlite3_free(job.message);
  read_profile("input.db", "");
}

/* The input's two parts are a binary and its .dwp file of split debug data. This only resolves the stacks, because
 * reading the tables too would take most of the time. */
void fuzz_binary(Bytes input) {
  replace_file("symfs/binary", take_part(&input));
  replace_file("symfs/binary.dwp", input);
  Job job = {shared_db};
  Profile *profile = profile_new();
  require(!options_parse(&profile->options, "symfs=symfs&threads=1&inlines=1", &job), "the options are good");
  if (!sources_add(&profile->sources, "binary.data", &profile->options, &job))
    profile_need(profile, STAGE_STACKS, &job);
  profile_release(profile);
  sqlite3_free(job.message);
}
