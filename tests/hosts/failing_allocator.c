/* failing_allocator EXTENSION SETUP SQL TRIALS PART PARTS: runs SQL after SETUP once for each allocation that it makes,
 * and fails that allocation. If there are more than TRIALS allocations, some are skipped. PARTS processes share the
 * trials, and PART is the number of this one, from 0. Prints the number of allocations. SQL may write saved.db. */
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "tests/hosts/host.h"

static sqlite3_mem_methods real;
static atomic_long until_failure; /* counts down, and the allocation that brings it to 0 fails */
static bool is_spared;

static bool may_allocate(void) { return is_spared || --until_failure; }
static void *allocate(int size) { return may_allocate() ? real.xMalloc(size) : NULL; }
static void *reallocate(void *block, int size) { return may_allocate() ? real.xRealloc(block, size) : NULL; }

/* An old SQLite does not survive a failure in the statement that sqlite3_deserialize runs: see docs/opening.md. */
static int spare_deserialize(unsigned event, void *unused, void *statement, void *detail) {
  (void)unused, (void)detail;
  const char *sql = sqlite3_sql(statement);
  if (sql && strstr(sql, "ATTACH x AS ") == sql) is_spared = event == SQLITE_TRACE_STMT;
  return 0;
}

/* Fails the nth allocation, and returns the number of allocations. If n is 0 none fails, and *expected is set. */
static long try_failing(char **argv, long n, uint64_t *expected) {
  const char *sql = argv[3];
  int entries = count_descriptors_and_files();
  sqlite3 *db = connect(argv[1]);
  if (sqlite3_libversion_number() < 3042000)
    sqlite3_trace_v2(db, SQLITE_TRACE_STMT | SQLITE_TRACE_PROFILE, spare_deserialize, NULL);
  uint64_t digest;
  require(!digest_rows(db, argv[2], &digest), "the set-up fails", argv[2]);
  until_failure = n;
  int rc = digest_rows(db, sql, &digest);
  long count = n - until_failure;
  until_failure = 0;
  require(!is_spared, "allocations were spared after sqlite3_deserialize", sql);
  /* SQLite itself may fail after the work is done. */
  unlink("saved.db");
  if (n && rc == SQLITE_NOMEM) {
    if (strstr(sql, "perf_attach")) sqlite3_exec(db, "SELECT perf_detach()", NULL, NULL, NULL);
    rc = digest_rows(db, sql, &digest);
  }
  if (!n) *expected = digest;
  if (rc || digest != *expected) (void)fprintf(stderr, "allocation %ld: %s\n", n, sqlite3_errmsg(db));
  require(!rc && digest == *expected, "wrong result, at once or on trying again", sql);
  unlink("saved.db");
  bool is_clean = !sqlite3_close(db) && !sqlite3_memory_used() && entries == count_descriptors_and_files();
  if (!is_clean) (void)fprintf(stderr, "allocation %ld\n", n);
  require(is_clean, "a statement, memory, a descriptor or a file is left", sql);
  return count;
}

int main(int argc, char **argv) {
  require(argc == 7, "usage", "failing_allocator EXTENSION SETUP SQL TRIALS PART PARTS");
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real);
  sqlite3_mem_methods failing = real;
  failing.xMalloc = allocate;
  failing.xRealloc = reallocate;
  require(!sqlite3_config(SQLITE_CONFIG_MALLOC, &failing), "cannot configure", "the allocator");
  uint64_t expected;
  long count = try_failing(argv, 0, &expected);
  long stride = 1 + count / strtol(argv[4], NULL, 10);
  long part = strtol(argv[5], NULL, 10), parts = strtol(argv[6], NULL, 10);
  for (long n = 1 + part * stride; n <= count; n += parts * stride) try_failing(argv, n, &expected);
  printf("%ld\n", count);
}
