/* rising_limit EXTENSION SQL STEP: runs SQL under a heap limit that rises by STEP bytes until it works, and uses the
 * connection after each failure. Prints the number of failures. */
#include "tests/hosts/host.h"

int main(int argc, char **argv) {
  require(argc == 4, "usage", "rising_limit EXTENSION SQL STEP");
  long step = strtol(argv[3], NULL, 10);
  for (long failures = 0;; failures++) {
    sqlite3 *db = connect(argv[1]);
    uint64_t digest;
    sqlite3_hard_heap_limit64(sqlite3_memory_used() + failures * step);
    int rc = digest_rows(db, argv[2], &digest);
    sqlite3_hard_heap_limit64(0);
    require(!rc || rc == SQLITE_NOMEM, "another error than a lack of memory", sqlite3_errmsg(db));
    require(!digest_rows(db, "SELECT * FROM sqlite_schema", &digest), "the connection is unusable", argv[2]);
    require(!sqlite3_close(db) && !sqlite3_memory_used(), "a statement or memory is left", argv[2]);
    if (rc) continue;
    printf("%ld\n", failures);
    return 0;
  }
}
