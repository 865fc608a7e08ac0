/* perf_attach and perf_detach. They work even where URI file names are disabled, since perf_attach attaches an empty
 * database and then puts a SchemaFile in its place. */
#include <stdlib.h>

#include "ext/core/profiles.h"
#include "ext/core/schema_file.h"
#include "vtab/import/saved/format.h"

/* An attached database must have the main one's text encoding. */
static int make_schema_file(Profile *profile, SchemaFile **file, Job *job) {
  char *encoding;
  TRY(job_query(job, &encoding, "PRAGMA encoding"));
  int rc = schema_file_new(profile, encoding, file);
  sqlite3_free(encoding);
  return rc;
}

/* Gives a number that changes with every write to the schema, or 0 if the schema is not in memory. */
static unsigned memory_version(sqlite3 *db, const char *schema) {
  unsigned version = 0;
  const char *file = sqlite3_db_filename(db, schema);
  if (file && !*file) sqlite3_file_control(db, schema, SQLITE_FCNTL_DATA_VERSION, &version);
  return version;
}

/* Detaches the empty schema that a failed perf_attach left behind. After an interrupt or a lack of memory no SQL runs
 * until the statement ends, so this may have to wait for the next perf_attach. By then the user may have written to the
 * schema or reused its name, which its version shows. */
static void detach_stranded(Connection *connection) {
  const char *schema = connection->stranded_schema;
  if (!schema) return;
  Job job = {connection->db};
  unsigned version = memory_version(job.db, schema);
  bool is_ours = version && version == connection->stranded_version;
  int rc = is_ours ? job_exec(&job, "DETACH \"%w\"", schema) : SQLITE_OK;
  sqlite3_free(job.message);
  if (rc) return;
  sqlite3_free(connection->stranded_schema);
  connection->stranded_schema = NULL;
}

/* On success the schema owns the file. sqlite3_deserialize is called only to create an sqlite3_file that the SchemaFile
 * can take over. */
static int put_schema_file(SchemaFile *file, const char *schema, Job *job) {
  sqlite3_file *opened;
  int rc = sqlite3_deserialize(job->db, schema, file->image, file->size, file->size, 0);
  /* It returns SQLITE_ERROR for a lack of memory too. */
  TRY(rc && sqlite3_errcode(job->db) == SQLITE_NOMEM ? SQLITE_NOMEM : job_adopt_error(job, rc));
  TRY(sqlite3_file_control(job->db, schema, SQLITE_FCNTL_FILE_POINTER, &opened));
  schema_file_install(file, opened, job->db);
  return SQLITE_OK;
}

static int mount(Connection *connection, Profile *profile, const char *schema, Job *job) {
  SchemaFile *file;
  TRY(make_schema_file(profile, &file, job));
  char *name = sqlite3_mprintf("%s", schema); /* copied first, since a failure may leave no memory for that */
  int rc = name ? job_exec(job, "ATTACH ':memory:' AS \"%w\"", schema) : SQLITE_NOMEM;
  if (!rc) rc = put_schema_file(file, schema, job);
  if (rc) schema_file_free(file);
  if (!rc || !name) {
    sqlite3_free(name);
    return rc;
  }
  sqlite3_free(connection->stranded_schema);
  connection->stranded_schema = name;
  connection->stranded_version = memory_version(job->db, schema);
  detach_stranded(connection);
  return rc;
}

static int attach_saved(Call *call, const char *path, const char *schema) {
  char *count;
  TRY(job_exec(&call->job, "ATTACH %Q AS \"%w\"", path, schema));
  TRY(job_query(&call->job, &count, "SELECT count(*) FROM \"%w\".perf_sample", schema));
  sqlite3_result_int64(call->context, strtoll(count, NULL, 10));
  sqlite3_free(count);
  return SQLITE_OK;
}

/* The file is loaded first, so that a bad one leaves nothing to undo. */
static int load_and_mount(Call *call, Profile *profile, const char *path, const char *schema, const char *options) {
  TRY(options_parse(&profile->options, options, &call->job));
  TRY(sources_add(&profile->sources, path, &profile->options, &call->job));
  const char *first = profile->sources.items[0].input.path;
  if (!profile->options.readonly && !profile->options.merge && file_is_saved(first))
    return attach_saved(call, first, schema);
  TRY(profile_need(profile, STAGE_USER_STACKS, &call->job));
  TRY(mount(call->connection, profile, schema, &call->job));
  /* This makes SQLite read the schema now, so that the user's first query need not. */
  TRY(job_exec(&call->job, "SELECT 1 FROM \"%w\".perf_event WHERE 0", schema));
  sqlite3_result_int64(call->context, profile->model.samples.count);
  return SQLITE_OK;
}

static int perf_attach(Call *call) {
  const char *path, *schema, *options = "";
  TRY(call_text(call, 0, "path", NULL, &path));
  TRY(call_text(call, 1, "schema", "perf", &schema));
  if (call->count > 2 && !call_is_null(call, 2)) TRY(call_text(call, 2, "options", "", &options));
  detach_stranded(call->connection);
  if (sqlite3_txn_state(call->job.db, schema) >= 0) {
    return job_fail(&call->job,
                    "the schema '%s' is already in use; give another name as the second argument, or call "
                    "perf_detach first",
                    schema);
  }
  Profile *profile = profile_new();
  int rc = profile ? load_and_mount(call, profile, path, schema, options) : SQLITE_NOMEM;
  profile_release(profile);
  return rc;
}

static int perf_detach(Call *call) {
  const char *schema;
  TRY(call_text(call, 0, "schema", NULL, &schema));
  TRY(find_profile_schema(&schema, &call->job));
  if (sqlite3_txn_state(call->job.db, schema) != SQLITE_TXN_NONE) {
    return job_fail(&call->job, "'%s' is in use by a running query or an open transaction; end that first", schema);
  }
  char *binding = schema_binding(call->job.db, schema);
  int rc = binding ? job_exec(&call->job, "DETACH \"%w\"", schema) : SQLITE_NOMEM;
  if (!rc) rc = call->connection->after_detach(call->connection->dialect, binding, &call->job);
  sqlite3_free(binding);
  return rc;
}

const SqlFunction attach_functions[] = {
    {"perf_attach", 1, 3, DIRECT, perf_attach},
    {"perf_detach", 0, 1, DIRECT, perf_detach},
    {0},
};
