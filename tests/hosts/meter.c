/* Loads perfsql with a copy of SQLite's routines that counts work, so that tests can judge growth without a clock. */
#define SQLITE_CORE /* The routines are called by their own names. */
#include <dlfcn.h>
#include <sqlite3ext.h>

enum { STEPS_IN_A_TICK = 16 };

/* `bytes` counts what perfsql allocated or took as arguments. It measures the loops that never poll. */
struct {
  _Atomic sqlite3_uint64 steps, polls, bytes;
} meter;

sqlite3_uint64 meter_most_steps;
char meter_extension[4096];

static sqlite3_api_routines counting;

static int tick(void *unused) {
  (void)unused;
  meter.steps += STEPS_IN_A_TICK;
  return meter.steps > meter_most_steps;
}

/* Replaces every progress handler, so that steps also count on the connections that save and load saved files. */
static void count_steps(sqlite3 *db, int steps, int (*handler)(void *), void *context) {
  (void)steps, (void)handler, (void)context;
  sqlite3_progress_handler(db, STEPS_IN_A_TICK, tick, 0);
}

static int count_exec(sqlite3 *db, const char *sql, sqlite3_callback callback, void *context, char **error) {
  meter.polls++;
  return sqlite3_exec(db, sql, callback, context, error);
}

static void *count_malloc(sqlite3_uint64 size) {
  meter.bytes += size;
  return sqlite3_malloc64(size);
}

static void *count_realloc(void *old, sqlite3_uint64 size) {
  meter.bytes += size;
  return sqlite3_realloc64(old, size);
}

static int count_value_bytes(sqlite3_value *value) {
  int size = sqlite3_value_bytes(value);
  meter.bytes += (sqlite3_uint64)size;
  return size;
}

int sqlite3_meter_init(sqlite3 *db, char **error, const sqlite3_api_routines *routines) {
  void *library = dlopen(meter_extension, RTLD_NOW);
  sqlite3_loadext_entry init = library ? (sqlite3_loadext_entry)dlsym(library, "sqlite3_perfsql_init") : 0;
  if (!init) return SQLITE_ERROR;
  counting = *routines;
  counting.progress_handler = count_steps;
  counting.exec = count_exec;
  counting.malloc64 = count_malloc;
  counting.realloc64 = count_realloc;
  counting.value_bytes = count_value_bytes;
  count_steps(db, 0, 0, 0);
  /* The library is never closed, so it need not ask to stay. */
  int rc = init(db, error, &counting);
  return rc == SQLITE_OK_LOAD_PERMANENTLY ? SQLITE_OK : rc;
}
