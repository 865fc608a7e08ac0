/* The fuzz targets, for libFuzzer. PERFSQL_FUZZ names one. It runs in a folder that support/world.py wrote. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/shell/dialect.h"
#include "ext/interval/module_arguments.h"
#include "vtab/base/file.h"
#include "vtab/binary/code/disassembler.h"
#include "vtab/engine/rows.h"
#include "vtab/import/perf/format/tracing_data.h"
#include "vtab/model/trace_json.h"
#include "vtab/tables/catalog.h"

/* These two come before the extension has SQLite's table of functions. */
#undef sqlite3_auto_extension
#undef sqlite3_open

enum { MOST_ROWS = 2000, HEAP_LIMIT = 256 << 20, MOST_STEPS = 2000 };
#define SEPARATOR "\n----\n"

int sqlite3_perfsql_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static sqlite3 *shared_db;

static void require(bool condition, const char *what) {
  if (condition) return;
  (void)fprintf(stderr, "not so: %s\n", what);
  abort();
}

static void replace_file(const char *path, Bytes content) {
  int fd = open(path, O_WRONLY | O_CREAT, 0600);
  require(fd >= 0 && file_write(fd, content.at, content.left) && !ftruncate(fd, (off_t)content.left),
          "the input is written");
  file_close(&fd);
}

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

/* Through the tables' own functions, which is many times faster than through SQL. */
static void read_profile(const char *path, const char *more_options) {
  Job job = {shared_db};
  Profile *profile = profile_new();
  sqlite3_stmt *path_arguments;
  require(!job_prepare(&job, &path_arguments,
                       "SELECT 1, 0, -1, 'ts/1us,socket,pid,cgroup,cgroup_namespace,file,line', 'main'") &&
              sqlite3_step(path_arguments) == SQLITE_ROW,
          "SQL runs");
  sqlite3_value *arguments[MAX_ARGUMENTS] = {0}, *none[MAX_ARGUMENTS] = {0};
  sqlite3_value *keys[MAX_ARGUMENTS] = {sqlite3_column_value(path_arguments, 3)};
  sqlite3_value *function[MAX_ARGUMENTS] = {sqlite3_column_value(path_arguments, 4)};
  for (int i = 0; i < 3; i++) arguments[i] = sqlite3_column_value(path_arguments, i);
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
  sqlite3_finalize(path_arguments);
  profile_release(profile);
  sqlite3_free(job.message);
}

static void fuzz_recording(Bytes input) { read_profile("input.data", input.left % 2 ? "inlines=1&salvage=1" : ""); }
static void fuzz_symbols(Bytes input) { read_profile("perf.data", input.left % 2 ? "inlines=1" : ""); }

enum { EDIT_SIZE = 12, MOST_EDITS = 8 };

/* An edit is a column, a kind of change, a choice of rows and a number. `columns` gives the table, the column and the
 * table's first column. Changed bytes of a file, or of SQL, would seldom get past SQLite. */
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

/* A byte that picks one of the saved files that run.py prepared, then edits of it. */
static void fuzz_saved(Bytes input) {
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

/* Takes the bytes up to the next separator, or all. */
static Bytes take_part(Bytes *input) {
  const uint8_t *end = input->left ? memmem(input->at, input->left, SEPARATOR, strlen(SEPARATOR)) : NULL;
  Bytes part = bytes_take(input, end ? (size_t)(end - input->at) : input->left, 1);
  if (end) bytes_skip(input, strlen(SEPARATOR));
  return part;
}

/* A binary, then its package of split debug data. Reading the tables too would take most of the time. */
static void fuzz_binary(Bytes input) {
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

/* ELF's number for a machine, its flags, then code. */
static void fuzz_code(Bytes input) {
  uint16_t number = bytes_u16(&input), flags = bytes_u16(&input);
  Disassembler disassembler = {0};
  disassembler_open(&disassembler, (Machine){number, flags & 1, flags & 2, number == EM_ARM && flags & 4});
  for (Decoded decoded; disassembler.state && input.left; bytes_skip(&input, decoded.size)) {
    disassembler_decode(&disassembler, input, input.left, &decoded);
    require(decoded.size && decoded.size <= input.left && *decoded.text, "each byte is in an instruction with text");
  }
  disassembler_close(&disassembler);
}

/* Tracing data, then a payload. */
static void fuzz_tracepoints(Bytes input) {
  Job job = {shared_db};
  TraceFormats formats = {0};
  Strings strings = {0};
  Buffer json = {0};
  Bytes data = take_part(&input);
  trace_formats_parse(&formats, &data, &strings);
  for (uint32_t i = 0; i < formats.formats.count && !trace_json(&formats.formats.items[i], input, &json); i++) {
    char *is_valid;
    int rc = job_query(&job, &is_valid, "SELECT json_valid('%.*q')", (int)json.count, json.items);
    require(rc || !strcmp(is_valid, "1"), "the JSON is valid");
    sqlite3_free(is_valid);
  }
  Bytes member = trace_json_member(input, "a"); /* a saved file may have any text for a payload */
  require(!member.left || (member.at > input.at && member.at + member.left < input.at + input.left),
          "a member lies within its object");
  array_free(&json);
  trace_formats_free(&formats);
  strings_free(&strings);
  sqlite3_free(job.message);
}

static int count_steps(void *steps) { return ++*(int *)steps > MOST_STEPS; }

static void run_query(sqlite3 *db, const char *query, Bytes first, Bytes second) {
  sqlite3_stmt *statement;
  int steps = 0;
  if (sqlite3_prepare_v2(db, query, -1, &statement, NULL)) return;
  sqlite3_progress_handler(db, 100, count_steps, &steps);
  sqlite3_bind_blob(statement, 1, first.at, (int)first.left, SQLITE_STATIC);
  sqlite3_bind_blob(statement, 2, second.at, (int)second.left, SQLITE_STATIC);
  while (sqlite3_step(statement) == SQLITE_ROW) continue;
  sqlite3_finalize(statement);
  sqlite3_progress_handler(db, 0, NULL, NULL);
}

/* Two BLOBs, as if from aggregates. */
static void fuzz_values(Bytes input) {
  static const char *const queries[] = {"SELECT * FROM graph_reachable_dfs(?, ?)",
                                        "SELECT * FROM graph_reachable_bfs(?, ?)",
                                        "SELECT * FROM _graph_bounded_dfs(?, ?, 1)",
                                        "SELECT * FROM _tree_totals(?)",
                                        "SELECT * FROM _graph_dominators(?, 1)",
                                        "SELECT * FROM _tree_partition(?)",
                                        "SELECT * FROM _graph_scan_run(?, ?, 'SELECT 0, 1 WHERE 0', 1)",
                                        "SELECT * FROM interval_intersect(?, ?)",
                                        "SELECT * FROM perf_report(?)",
                                        "SELECT * FROM perf_report_by(CAST(? AS TEXT))",
                                        "SELECT * FROM perf_stream(?)",
                                        "SELECT * FROM perf_diff('perf', 'perf', ?, ?)",
                                        "SELECT length(perf_flamegraph(?1, 1, ?2)), length(perf_pprof(?1, 1, ?2))"};
  Bytes first = take_part(&input);
  for (size_t i = 0; i < COUNT_OF(queries); i++) run_query(shared_db, queries[i], first, input);
}

/* A script must not reach the file system or the heap limit. */
static int authorize(void *context, int action, const char *a, const char *b, const char *schema, const char *view) {
  (void)context, (void)a, (void)schema, (void)view;
  bool uses_files =
      action == SQLITE_FUNCTION && (!sqlite3_stricmp(b, "perf_save") || !sqlite3_stricmp(b, "perf_attach"));
  return uses_files || action == SQLITE_ATTACH || action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

/* Two scripts, one after the other. */
static void fuzz_perfettosql(Bytes input) {
  sqlite3 *db;
  require(!sqlite3_open(":memory:", &db), "a connection opens");
  sqlite3_set_authorizer(db, authorize, NULL);
  sqlite3_limit(db, SQLITE_LIMIT_LENGTH, 1 << 20);
  for (int i = 0; i < 2; i++) {
    Bytes script = take_part(&input);
    run_query(db, "SELECT perfetto_exec(?)", script, script);
    run_query(db, "SELECT * FROM perfetto_result", script, script);
    run_query(db, "SELECT perfetto_expand(?)", script, script);
  }
  require(!sqlite3_close(db), "no statement is left");
}

/* Two arguments. They go to the parsers directly, since SQLite passes on only what it can split into tokens, and then
 * to each module. */
static void fuzz_module_arguments(Bytes input) {
  static const char *const modules[] = {"span_join", "span_left_join", "span_outer_join", "__intrinsic_window"};
  Job job = {0};
  Arena names = {0};
  char *texts[2];
  for (int i = 0; i < 2; i++) {
    Bytes part = take_part(&input);
    texts[i] = strndup(part.left ? (const char *)part.at : "", part.left);
    require(texts[i], "there is memory");
    SideName side;
    if (!argument_read_side(texts[i], &names, &side, &job))
      require(strlen(side.table) <= part.left, "a name is no longer than its argument");
    argument_read_integer(texts[i], &(int64_t){0});
  }
  require(!sqlite3_open(":memory:", &job.db) &&
              !job_exec(&job,
                        "CREATE TABLE a(ts, dur, p, x); INSERT INTO a VALUES (1, 5, 0, 'x'), (0, -1, 1, NULL);"
                        "CREATE VIEW b AS SELECT ts + 1 AS ts, dur, p FROM a"),
          "the sides exist");
  for (size_t i = 0; i < COUNT_OF(modules); i++) {
    char *create = sqlite3_mprintf("CREATE VIRTUAL TABLE j USING %s(%s, %s)", modules[i], texts[0], texts[1]);
    const char *statements[] = {create, "SELECT * FROM j", "DROP TABLE j"};
    for (size_t k = 0; create && k < COUNT_OF(statements); k++) run_query(job.db, statements[k], input, input);
    sqlite3_free(create);
  }
  require(!sqlite3_close(job.db), "no statement is left");
  free(texts[0]);
  free(texts[1]);
  arena_free(&names);
  sqlite3_free(job.message);
}

/* What the command hands to the sqlite3 shell. */
static void fuzz_shell_text(Bytes input) {
  char *text = strndup(input.left ? (const char *)input.at : "", input.left);
  require(text, "there is memory");
  char *translated = dialect_translate_text(text, "perf");
  require(!strcmp(translated, text) || strstr(translated, "perfetto_exec("), "plain SQL passes unchanged");
  free(translated);
  free(text);
}

typedef struct {
  const char *name;
  void (*run)(Bytes input);
  const char *file; /* that the input replaces */
} Target;

static const Target targets[] = {
    {"recording", fuzz_recording, "input.data"},
    {"folded", fuzz_recording, "input.data"},
    {"script", fuzz_recording, "input.data"},
    {"pprof", fuzz_recording, "input.data"},
    {"saved", fuzz_saved},
    {"kallsyms", fuzz_symbols, "kallsyms.txt"},
    {"jit_map", fuzz_symbols, "symfs/perf-100.map"},
    {"jit_dump", fuzz_symbols, "symfs/jit-100.dump"},
    {"binary", fuzz_binary},
    {"code", fuzz_code},
    {"tracepoints", fuzz_tracepoints},
    {"values", fuzz_values},
    {"perfettosql", fuzz_perfettosql},
    {"shell_text", fuzz_shell_text},
    {"module_arguments", fuzz_module_arguments},
};

static const Target *start(void) {
  const char *name = getenv("PERFSQL_FUZZ");
  sqlite3_auto_extension((void (*)(void))sqlite3_perfsql_init);
  require(!sqlite3_open(":memory:", &shared_db), "a connection opens");
  require(!sqlite3_exec(shared_db, "SELECT perf_attach('sched.data')", NULL, NULL, NULL), "the folder has a world");
  sqlite3_hard_heap_limit64(HEAP_LIMIT);
  for (size_t i = 0; name && i < COUNT_OF(targets); i++) {
    if (!strcmp(targets[i].name, name)) return &targets[i];
  }
  require(false, "PERFSQL_FUZZ names a target");
  return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Target *target;
  if (!target) target = start();
  Bytes input = {data, size};
  if (target->file) replace_file(target->file, input);
  target->run(input);
  return 0;
}
