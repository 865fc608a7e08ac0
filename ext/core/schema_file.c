/* The file refuses only writes that change the schema. If it refused all writes, the user's BEGIN IMMEDIATE and ANALYZE
 * would fail, since those affect every attached schema. */
#include "ext/core/schema_file.h"

#include "vtab/base/bytes.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/views.h"

/* Places in the header of an SQLite database. */
enum { PAGE_SIZE = 4096, FREE_PAGE_AT = 32, SCHEMA_COOKIE_AT = 40 };

/* The rows of sqlite_schema are written directly, since CREATE VIRTUAL TABLE would need the module and a profile.
 * ANALYZE's tables are created in advance, so that a user's ANALYZE need not change the schema. Their type is written
 * as 'TABLE', which SQLite accepts but which keeps them out of users' lists of tables. Dropping the table t leaves the
 * one free page that image_read watches. */
static int declare_tables(Job *job, const char *encoding) {
  sqlite3_db_config(job->db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
  TRY(job_exec(job,
               "PRAGMA page_size = %d; PRAGMA encoding = %Q; CREATE TABLE t(x); ANALYZE; PRAGMA writable_schema = ON;"
               "UPDATE sqlite_schema SET type = 'TABLE' WHERE name != 't'",
               PAGE_SIZE, encoding));
  sqlite3_stmt *insert;
  TRY(job_prepare(job, &insert,
                  "INSERT INTO sqlite_schema VALUES ('table', ?1, ?1, 0, "
                  "'CREATE VIRTUAL TABLE ' || ?1 || ' USING " PROFILE_MODULE_NAME "')"));
  int rc = SQLITE_OK;
  for (const Table *const *table = catalog; !rc && *table; table++) {
    if (!(rc = sqlite3_bind_text(insert, 1, (*table)->name, -1, SQLITE_STATIC))) sqlite3_step(insert);
    if (!rc) rc = sqlite3_reset(insert);
  }
  sqlite3_finalize(insert);
  for (const View *view = profile_views; !rc && view->name; view++) {
    rc = job_exec(job, "INSERT INTO sqlite_schema VALUES ('view', %Q, %Q, 0, 'CREATE VIEW %q AS %q')", view->name,
                  view->name, view->name, view->query);
  }
  return rc ? rc : job_exec(job, "DROP TABLE t");
}

static int build_image(SchemaFile *file, const char *encoding) {
  Job job = {0};
  int rc = sqlite3_open_v2(":memory:", &job.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_PRIVATECACHE, NULL);
  if (!rc) rc = declare_tables(&job, encoding);
  if (!rc && !(file->image = sqlite3_serialize(job.db, "main", &file->size, 0))) rc = SQLITE_NOMEM;
  sqlite3_close(job.db);
  sqlite3_free(job.message);
  return rc;
}

int schema_file_new(Profile *profile, const char *encoding, SchemaFile **file) {
  if (!(*file = items_new_filled(1, sizeof **file, 0))) return SQLITE_NOMEM;
  (*file)->profile = profile_retain(profile);
  int rc = build_image(*file, encoding);
  if (!rc) return SQLITE_OK;
  schema_file_free(*file);
  *file = NULL;
  return rc;
}

void schema_file_free(SchemaFile *file) {
  profile_release(file->profile);
  sqlite3_free(file->image);
  sqlite3_free(file);
}

static SchemaFile *schema_of(const sqlite3_file *file) { return (SchemaFile *)file->pMethods; }

static bool is_writing(sqlite3 *db) {
  for (sqlite3_stmt *statement = NULL; db && (statement = sqlite3_next_stmt(db, statement));) {
    if (sqlite3_stmt_busy(statement) && !sqlite3_stmt_readonly(statement)) return true;
  }
  return false;
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter" /* SQLite fixes these signatures */

static int image_close(sqlite3_file *file) {
  SchemaFile *schema = schema_of(file);
  file->pMethods = schema->replaced;
  int rc = schema->replaced ? schema->replaced->xClose(file) : SQLITE_OK;
  schema_file_free(schema);
  return rc;
}

/* CREATE TABLE starts by reading the free page. Failing that read refuses the statement at once, even within a
 * transaction. */
static int image_read(sqlite3_file *file, void *into, int size, sqlite3_int64 offset) {
  const SchemaFile *schema = schema_of(file);
  uint32_t free_page = load_u32(schema->image + FREE_PAGE_AT, __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__);
  if (offset / PAGE_SIZE + 1 == free_page && schema->user && is_writing(*schema->user)) return SQLITE_READONLY;
  sqlite3_int64 available = offset < schema->size ? MIN(schema->size - offset, size) : 0;
  memset(into, 0, (size_t)size);
  if (available) memcpy(into, schema->image + offset, (size_t)available);
  return available == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

/* Any other change to the schema alters the schema cookie, which is on the first page that SQLite writes. */
static int image_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
  const SchemaFile *schema = schema_of(file);
  if (offset + size > schema->size || size != PAGE_SIZE) return SQLITE_READONLY;
  if (!offset && memcmp((const char *)bytes + SCHEMA_COOKIE_AT, schema->image + SCHEMA_COOKIE_AT, 4) != 0)
    return SQLITE_READONLY;
  memcpy(schema->image + offset, bytes, (size_t)size);
  return SQLITE_OK;
}

static int image_size(sqlite3_file *file, sqlite3_int64 *size) {
  *size = schema_of(file)->size;
  return SQLITE_OK;
}

static int image_truncate(sqlite3_file *file, sqlite3_int64 size) { return SQLITE_READONLY; }
static int image_do_nothing(sqlite3_file *file, int how) { return SQLITE_OK; }
static int image_sector_size(sqlite3_file *file) { return 0; }
static int image_characteristics(sqlite3_file *file) { return 0; }
static int image_unfetch(sqlite3_file *file, sqlite3_int64 offset, void *page) { return SQLITE_OK; }

/* This is how a file that a VFS opened learns of its connection. */
static int image_control(sqlite3_file *file, int operation, void *argument) {
  if (operation != SQLITE_FCNTL_PDB) return SQLITE_NOTFOUND;
  schema_of(file)->user = argument;
  return SQLITE_OK;
}

static int image_check_lock(sqlite3_file *file, int *is_reserved) {
  *is_reserved = false;
  return SQLITE_OK;
}

/* Given no mapped page, SQLite reads the page instead. */
static int image_fetch(sqlite3_file *file, sqlite3_int64 offset, int size, void **page) {
  *page = NULL;
  return SQLITE_OK;
}
// NOLINTEND(misc-unused-parameters)

void schema_file_install(SchemaFile *schema, sqlite3_file *file, sqlite3 *db) {
  schema->methods = (sqlite3_io_methods){
      .iVersion = 3,
      .xClose = image_close,
      .xRead = image_read,
      .xWrite = image_write,
      .xTruncate = image_truncate,
      .xSync = image_do_nothing,
      .xFileSize = image_size,
      .xLock = image_do_nothing,
      .xUnlock = image_do_nothing,
      .xCheckReservedLock = image_check_lock,
      .xFileControl = image_control,
      .xSectorSize = image_sector_size,
      .xDeviceCharacteristics = image_characteristics,
      .xFetch = image_fetch,
      .xUnfetch = image_unfetch,
  };
  schema->replaced = file->pMethods;
  schema->db = db;
  schema->user = db ? &schema->db : NULL;
  file->pMethods = &schema->methods;
}

bool file_is_schema(const sqlite3_file *file) { return file->pMethods && file->pMethods->xClose == image_close; }

Profile *schema_profile(sqlite3 *db, const char *schema) {
  sqlite3_file *file = NULL;
  if (sqlite3_file_control(db, schema, SQLITE_FCNTL_FILE_POINTER, &file) || !file) return NULL;
  return file_is_schema(file) ? schema_of(file)->profile : NULL;
}
