/* The entry point for libFuzzer, which runs the target that PERFSQL_FUZZ names. The working directory must be a folder
 * that support/world.py wrote. */
#include "tests/fuzz/targets.h"

/* These two are called before the extension has SQLite's table of functions, so they must not go through it. */
#undef sqlite3_auto_extension
#undef sqlite3_open

enum { HEAP_LIMIT = 256 << 20 };

int sqlite3_perfsql_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

sqlite3 *shared_db;

typedef struct {
  const char *name;
  void (*run)(Bytes input);
  const char *file; /* the file that the input is written to before each run, if any */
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
