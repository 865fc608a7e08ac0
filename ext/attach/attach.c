/* perf_attach and perf_detach. These need no URI names: they attach an empty database and put the schema image in. */
#include <stdlib.h>

#include "ext/attach/schema_image.h"
#include "ext/functions.h"
#include "ext/save/saved.h"

static bool schema_exists(sqlite3 *db, const char *schema) {
  const char *name;
  for (int i = 0; (name = sqlite3_db_name(db, i)); i++) {
    if (!sqlite3_stricmp(name, schema)) return true;
  }
  return false;
}

/* An attached database must have the main one's text encoding. */
static int build_image(Job *job, uint8_t **image, sqlite3_int64 *size) {
  sqlite3_stmt *pragma;
  TRY(job_prepare(job, &pragma, "PRAGMA encoding"));
  int rc = sqlite3_step(pragma);
  const char *encoding = (const char *)sqlite3_column_text(pragma, 0);
  rc = rc != SQLITE_ROW ? job_adopt_error(job, rc)
       : encoding       ? schema_image_build(encoding, image, size)
                        : SQLITE_NOMEM;
  sqlite3_finalize(pragma);
  return rc;
}

/* Changes with every write; 0 if the schema is not one in memory. */
static unsigned memory_version(sqlite3 *db, const char *schema) {
  unsigned version = 0;
  const char *file = sqlite3_db_filename(db, schema);
  if (file && !*file) sqlite3_file_control(db, schema, SQLITE_FCNTL_DATA_VERSION, &version);
  return version;
}

/* After an interrupt or a lack of memory no SQL runs until the statement ends, so this may have to wait for the next
 * perf_attach. By then the name may be the user's. */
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

static int put_image(const Attachment *attachment, sqlite3_int64 size, Job *job) {
  /* SQLITE_DESERIALIZE_READONLY would make the user's BEGIN IMMEDIATE fail. */
  int rc = sqlite3_deserialize(job->db, attachment->schema, attachment->image, size, size, 0);
  /* It returns SQLITE_ERROR for a lack of memory too. */
  return rc && sqlite3_errcode(job->db) == SQLITE_NOMEM ? SQLITE_NOMEM : job_adopt_error(job, rc);
}

/* On success the connection has taken the attachment over. */
static int mount(Connection *connection, Attachment *attachment, Job *job) {
  sqlite3_int64 size = 0;
  TRY(build_image(job, &attachment->image, &size));
  TRY(array_reserve(&connection->attachments, connection->attachments.count + 1));
  int rc = job_exec(job, "ATTACH ':memory:' AS \"%w\"", attachment->schema);
  if (!rc) rc = put_image(attachment, size, job);
  if (rc) {
    sqlite3_free(connection->stranded_schema);
    connection->stranded_schema = attachment->schema;
    connection->stranded_version = memory_version(job->db, attachment->schema);
    attachment->schema = NULL;
    detach_stranded(connection);
    return rc;
  }
  const char *schema = attachment->schema;
  connection->attachments.items[connection->attachments.count++] = *attachment;
  *attachment = (Attachment){0};
  /* Connects a table, whose closing is then the sign of a plain DETACH. */
  sqlite3_stmt *statement;
  TRY(job_prepare(job, &statement, "SELECT 1 FROM \"%w\".perf_sample", schema));
  return sqlite3_finalize(statement);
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
static int load_and_mount(Call *call, Attachment *attachment, const char *options) {
  Profile *profile = attachment->profile;
  if (!attachment->schema || !profile) return SQLITE_NOMEM;
  TRY(options_parse(&profile->options, options, &call->job));
  if (file_is_saved(profile->input.path)) return attach_saved(call, profile->input.path, attachment->schema);
  TRY(profile_need(profile, STAGE_SYMBOLS, &call->job));
  TRY(mount(call->connection, attachment, &call->job));
  sqlite3_result_int64(call->context, profile->samples.count);
  return SQLITE_OK;
}

static int perf_attach(Call *call) {
  const char *path, *schema, *options = "";
  TRY(call_text(call, 0, "path", NULL, &path));
  TRY(call_text(call, 1, "schema", "perf", &schema));
  if (call->count > 2 && sqlite3_value_type(call->arguments[2]) != SQLITE_NULL)
    TRY(call_text(call, 2, "options", "", &options));
  connection_sweep(call->connection);
  detach_stranded(call->connection);
  if (schema_exists(call->job.db, schema)) {
    return job_fail(&call->job,
                    "the schema '%s' is already in use; give another name as the second argument, or call "
                    "perf_detach first",
                    schema);
  }
  Attachment attachment = {.schema = sqlite3_mprintf("%s", schema), .profile = profile_new(path)};
  int rc = load_and_mount(call, &attachment, options);
  attachment_free(&attachment);
  return rc;
}

static int perf_detach(Call *call) {
  const char *schema;
  TRY(call_text(call, 0, "schema", NULL, &schema));
  TRY(connection_find_schema(call->connection, &schema, &call->job));
  if (sqlite3_txn_state(call->job.db, schema) != SQLITE_TXN_NONE) {
    return job_fail(&call->job, "'%s' is in use by a running query or an open transaction; end that first", schema);
  }
  char *binding = connection_binding(call->connection, schema);
  int rc = binding ? job_exec(&call->job, "DETACH \"%w\"", schema) : SQLITE_NOMEM;
  connection_sweep(call->connection);
  if (!rc) rc = dialect_forget_profile(&call->connection->dialect, binding, &call->job);
  sqlite3_free(binding);
  return rc;
}

const SqlFunction attach_functions[] = {
    {"perf_attach", 1, 3, DIRECT, perf_attach},
    {"perf_detach", 0, 1, DIRECT, perf_detach},
    {0},
};
