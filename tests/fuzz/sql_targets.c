/* The fuzz targets whose input reaches the extension through SQL. */
#include "ext/interval/module_arguments.h"
#include "tests/fuzz/targets.h"

enum { MOST_STEPS = 2000 };

/* Stops a query that runs for too long. */
static int count_steps(void *steps) { return ++*(int *)steps > MOST_STEPS; }

/* Runs a query with up to two BLOBs as parameters. Errors are expected, so they are ignored. */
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

/* The input's two parts stand for the BLOBs that aggregates such as graph_edges and perf_selection return. */
void fuzz_values(Bytes input) {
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

/* Keeps a script from using files, and from changing the heap limit with a pragma. */
static int authorize(void *context, int action, const char *a, const char *b, const char *schema, const char *view) {
  (void)context, (void)a, (void)schema, (void)view;
  bool uses_files =
      action == SQLITE_FUNCTION && (!sqlite3_stricmp(b, "perf_save") || !sqlite3_stricmp(b, "perf_attach"));
  return uses_files || action == SQLITE_ATTACH || action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

/* The input's two parts are scripts, which run in turn on one connection. */
void fuzz_perfettosql(Bytes input) {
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

/* The input's two parts are the arguments of CREATE VIRTUAL TABLE. SQLite passes on only what it can split into
 * tokens, so the arguments go to the parsers directly before they go to each module. */
void fuzz_module_arguments(Bytes input) {
  static const char *const modules[] = {"span_join", "span_left_join", "span_outer_join", "__intrinsic_window"};
  Job job = {0};
  Arena names = {0};
  char *texts[2];
  for (int i = 0; i < 2; i++) {
    Bytes part = take_part(&input);
    texts[i] = copy_as_text(part);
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
