/* interrupter EXTENSION SETUP SQL CHECK TRIALS: runs SQL after SETUP once for each time that it polls for an interrupt,
 * and interrupts it there. SQL and CHECK must then give what they give undisturbed. If there are more than
 * TRIALS polls, some are skipped. Prints the number of polls. SQL may write saved.db. */
#define SQLITE_CORE /* for the struct of routines without the macros that call through it */
#include <dlfcn.h>
#include <sqlite3ext.h>
#include <string.h>
#include <unistd.h>

#include "tests/hosts/host.h"

enum { STEPS_BETWEEN_POLLS = 100 };

typedef struct {
  const char *setup, *sql, *check;
  uint64_t expected[2];
} Case;

static sqlite3_loadext_entry init;
static sqlite3_api_routines routines;
static sqlite3 *user_db;
static long until_interrupt; /* counts down, and the poll that brings it to 0 is interrupted */

/* perfsql polls by running blank SQL. The interrupt is a real one, so all later SQL of the statement fails too. */
static int exec_or_interrupt(sqlite3 *db, const char *sql, sqlite3_callback callback, void *context, char **message) {
  if (db != user_db || strcmp(sql, " ") != 0 || --until_interrupt)
    return sqlite3_exec(db, sql, callback, context, message);
  sqlite3_interrupt(db);
  return SQLITE_INTERRUPT;
}

/* The connections that read and write saved files poll from their progress handlers. */
static void poll_often(sqlite3 *db, int steps, int (*handler)(void *), void *context) {
  sqlite3_progress_handler(db, steps ? STEPS_BETWEEN_POLLS : 0, handler, context);
}

static int init_with_own_routines(sqlite3 *db, char **message, const sqlite3_api_routines *real) {
  routines = *real;
  routines.exec = exec_or_interrupt;
  routines.progress_handler = poll_often;
  return init(db, message, &routines);
}

/* Only this connection gets the extension, and not those that the extension opens. */
static sqlite3 *open_user_db(void) {
  sqlite3 *db;
  sqlite3_auto_extension((void (*)(void))init_with_own_routines);
  require(!sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL), "cannot open", ":memory:");
  sqlite3_reset_auto_extension();
  return db;
}

static void require_at(long n, bool condition, const char *what, const char *sql) {
  if (!condition) (void)fprintf(stderr, "poll %ld: %s\n", n, user_db ? sqlite3_errmsg(user_db) : "closed");
  require(condition, what, sql);
}

/* Interrupts the nth poll, and returns the number of polls. If n is 0 it only sets the expected results. */
static long try_interrupting(Case *test, long n) {
  int entries = count_descriptors_and_files();
  sqlite3 *db = user_db = open_user_db();
  uint64_t digests[2];
  require_at(n, !digest_rows(db, test->setup, digests), "the set-up fails", test->setup);
  until_interrupt = n;
  int rc = digest_rows(db, test->sql, digests);
  long count = n - until_interrupt;
  until_interrupt = 0;
  if (n && count >= n) { /* with several threads, the number of polls varies from run to run */
    require_at(n, rc == SQLITE_INTERRUPT, "the interrupt is lost, or is another error", test->sql);
    rc = digest_rows(db, test->sql, digests);
  }
  require_at(n, !rc, "the query fails", test->sql);
  require_at(n, !digest_rows(db, test->check, digests + 1), "the check fails", test->check);
  if (!n) memcpy(test->expected, digests, sizeof digests);
  require_at(n, !memcmp(test->expected, digests, sizeof digests), "the rows differ", test->sql);
  unlink("saved.db");
  user_db = NULL;
  require_at(n, !sqlite3_close(db) && !sqlite3_memory_used() && entries == count_descriptors_and_files(),
             "a statement, memory, a descriptor or a file is left", test->sql);
  return count;
}

int main(int argc, char **argv) {
  require(argc == 6, "usage", "interrupter EXTENSION SETUP SQL CHECK TRIALS");
  void *library = dlopen(argv[1], RTLD_NOW);
  require(library && (init = (sqlite3_loadext_entry)dlsym(library, "sqlite3_perfsql_init")), "cannot load", argv[1]);
  Case test = {argv[2], argv[3], argv[4]};
  long count = try_interrupting(&test, 0), stride = 1 + count / strtol(argv[5], NULL, 10);
  for (long n = 1 + stride / 2; n <= count; n += stride) try_interrupting(&test, n);
  printf("%ld\n", count);
}
