#include "ext/attach/schema_image.h"

#include "vtab/tables/catalog.h"
#include "vtab/tables/module.h"

/* The rows are written directly, since CREATE VIRTUAL TABLE would need the module and a profile. */
static int declare_tables(Job *job, const char *encoding) {
  sqlite3_db_config(job->db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
  TRY(job_exec(job, "PRAGMA encoding = %Q; CREATE TABLE t(x); DROP TABLE t; PRAGMA writable_schema = ON", encoding));
  for (const Table *const *table = catalog; *table; table++) {
    const char *name = (*table)->name;
    TRY(job_exec(job, "INSERT INTO sqlite_schema VALUES ('table', %Q, %Q, 0, 'CREATE VIRTUAL TABLE %s USING %s')", name,
                 name, name, PROFILE_MODULE_NAME));
  }
  return SQLITE_OK;
}

int schema_image_build(const char *encoding, uint8_t **image, sqlite3_int64 *size) {
  Job job = {0};
  int rc = sqlite3_open_v2(":memory:", &job.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_PRIVATECACHE, NULL);
  if (!rc) rc = declare_tables(&job, encoding);
  if (!rc && !(*image = sqlite3_serialize(job.db, "main", size, 0))) rc = SQLITE_NOMEM;
  sqlite3_close(job.db);
  sqlite3_free(job.message);
  return rc;
}
