#include "ext/perfetto/dialect.h"

#include <stdlib.h>

#include "ext/perfetto/objects.h"
#include "ext/perfetto/registry.h"
#include "ext/perfetto/stored_table.h"

/* This is the stack that SQLite needs to prepare and run the innermost statement. */
enum { STACK_RESERVE = 40 << 10 };

static void dialect_free(Dialect *dialect) {
  for (uint32_t i = 0; i < dialect->tables.count; i++) table_release(&dialect->tables.items[i]->base.table);
  for (uint32_t i = 0; i < dialect->functions.count; i++) sqlite3_free(dialect->functions.items[i]);
  array_free(&dialect->tables);
  array_free(&dialect->functions);
  map_free(&dialect->table_functions);
  sqlite3_free(dialect);
}

int dialect_check_stack(Dialect *dialect, const char *name, Job *job) {
  if (thread_stack_room(&dialect->stack) >= STACK_RESERVE) return SQLITE_OK;
  return job_fail(job,
                  "calls of %s nest too deep for this thread's stack of %d KiB; check that the recursion ends, or use "
                  "a thread with a larger stack",
                  name, (int)(dialect->stack.size >> 10));
}

int dialect_enter(Dialect *dialect, const char *name, Job *job) {
  if (dialect->depth == MAX_CALL_DEPTH) {
    return job_fail(job, "calls of %s nest more than %d deep, which is the limit; check that the recursion ends", name,
                    MAX_CALL_DEPTH);
  }
  if (dialect->depth) TRY(dialect_check_stack(dialect, name, job));
  dialect->depth++;
  return SQLITE_OK;
}

static int forget_modules(const char *binding, Job *job) {
  for (;;) {
    char *module;
    TRY(job_query(job, &module, "SELECT name FROM " REGISTRY " WHERE kind = '" KIND_MODULE "' AND text = %Q", binding));
    if (!module) return SQLITE_OK;
    int rc = objects_drop_module(module, job);
    if (!rc) rc = job_exec(job, "DELETE FROM " REGISTRY " WHERE module = %Q AND kind != 'macro'", module);
    sqlite3_free(module);
    TRY(rc);
  }
}

/* After a DETACH: drops what library modules built on that profile, and views that can no longer be read. */
static int forget_profile(Dialect *dialect, const char *binding, Job *job) {
  bool has_definitions;
  TRY(registry_exists(&has_definitions, job));
  if (has_definitions) TRY(forget_modules(binding, job));
  bool was_checking = dialect->is_checking;
  dialect->is_checking = true;
  int rc = objects_drop_broken_views(job);
  dialect->is_checking = was_checking;
  return rc ? rc : stored_tables_collect(dialect, job);
}

static int find_stored_table(Rows *rows, int count, const char *const *words, Job *job) {
  (void)job;
  const Connection *connection = rows->host;
  if (count == 4 && !strcmp(words[1], "temp"))
    rows->table = (const Table *)stored_table_find(connection->dialect, strtoll(words[3], NULL, 10));
  return SQLITE_OK;
}

int dialect_register(Connection *connection) {
  if (!(connection->dialect = items_new_filled(1, sizeof(Dialect), 0))) return SQLITE_NOMEM;
  connection->free_dialect = dialect_free;
  connection->after_detach = forget_profile;
  return connection_add_module(connection, STORED_MODULE_NAME, (TableModule){.find = find_stored_table});
}
