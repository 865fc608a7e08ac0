#include "ext/connection.h"

#include "ext/attach/vfs.h"
#include "ext/perfetto/stored_table.h"
#include "ext/save/saved.h"

static bool is_attached_as(const Connection *connection, const Attachment *attachment, const char *schema) {
  sqlite3_vfs *vfs = NULL;
  if (sqlite3_stricmp(attachment->schema, schema) != 0) return false;
  /* On any other kind of database, sqlite3_serialize would run a statement. */
  if (sqlite3_file_control(connection->db, schema, SQLITE_FCNTL_VFS_POINTER, &vfs) || strcmp(vfs->zName, "memdb") != 0)
    return false;
  return sqlite3_serialize(connection->db, schema, NULL, SQLITE_SERIALIZE_NOCOPY) == attachment->image;
}

/* NULL if the schema is no recording. */
static Profile *profile_at(const Connection *connection, const char *schema) {
  for (uint32_t i = 0; i < connection->attachments.count; i++) {
    const Attachment *attachment = &connection->attachments.items[i];
    if (is_attached_as(connection, attachment, schema)) return attachment->profile;
  }
  return vfs_profile(connection->db, schema);
}

static bool holds_profile(const Connection *connection, const char *schema, bool may_be_saved) {
  return profile_at(connection, schema) || (may_be_saved && schema_is_saved(connection->db, schema));
}

bool connection_has_profile(const Connection *connection) {
  const char *name;
  for (int i = 0; (name = sqlite3_db_name(connection->db, i)); i++) {
    if (holds_profile(connection, name, true)) return true;
  }
  return false;
}

static int find_schema(const Connection *connection, bool may_be_saved, const char **schema, Job *job) {
  if (*schema) {
    if (holds_profile(connection, *schema, may_be_saved)) return SQLITE_OK;
    if (holds_profile(connection, *schema, true))
      return job_fail(job, "'%s' is a saved profile, and this needs the recording; attach that", *schema);
    return job_fail(job, "no profile is attached as '%s'; PRAGMA database_list shows the schemas", *schema);
  }
  const char *name;
  for (int i = 0; (name = sqlite3_db_name(connection->db, i)); i++) {
    if (!holds_profile(connection, name, may_be_saved)) continue;
    if (*schema) {
      return job_fail(job, "several profiles are attached ('%s', '%s'); give the schema's name as the last argument",
                      *schema, name);
    }
    *schema = name;
  }
  if (*schema) return SQLITE_OK;
  if (connection_has_profile(connection))
    return job_fail(job, "only saved profiles are attached, and this needs the recording; attach that");
  return job_fail(job, "no profile is attached; call perf_attach('perf.data') first");
}

int connection_find_schema(const Connection *connection, const char **schema, Job *job) {
  return find_schema(connection, true, schema, job);
}

int connection_find_profile(const Connection *connection, const char **schema, Profile **profile, Job *job) {
  TRY(find_schema(connection, false, schema, job));
  *profile = profile_at(connection, *schema);
  return SQLITE_OK;
}

char *connection_binding(const Connection *connection, const char *schema) {
  const Profile *profile = profile_at(connection, schema);
  return profile ? sqlite3_mprintf("%lld", (long long)profile->serial)
                 : sqlite3_mprintf("%s %s", schema, sqlite3_db_filename(connection->db, schema));
}

void attachment_free(Attachment *attachment) {
  sqlite3_free(attachment->schema);
  sqlite3_free(attachment->image);
  profile_release(attachment->profile);
}

void connection_sweep(Connection *connection) {
  for (uint32_t i = connection->attachments.count; i-- > 0;) {
    Attachment *attachment = &connection->attachments.items[i];
    if (is_attached_as(connection, attachment, attachment->schema)) continue;
    attachment_free(attachment);
    *attachment = connection->attachments.items[--connection->attachments.count];
  }
}

Connection *connection_retain(Connection *connection) {
  connection->references++;
  return connection;
}

void connection_release(Connection *connection) {
  if (--connection->references) return;
  for (uint32_t i = 0; i < connection->attachments.count; i++) attachment_free(&connection->attachments.items[i]);
  array_free(&connection->attachments);
  sqlite3_free(connection->stranded_schema);
  dialect_free(&connection->dialect);
  sqlite3_free(connection);
}

static int host_find_profile(TableHost *host, const char *schema, Profile **profile, Job *job) {
  return connection_find_profile((Connection *)host, &schema, profile, job);
}

static const Table *host_find_stored_table(TableHost *host, int64_t id) {
  return (const Table *)stored_table_find(&((Connection *)host)->dialect, id);
}

static void host_table_closed(TableHost *host) { connection_sweep((Connection *)host); }
static void host_release(TableHost *host) { connection_release((Connection *)host); }

Connection *connection_new(sqlite3 *db) {
  Connection *connection = sqlite3_malloc(sizeof *connection);
  if (connection)
    *connection = (Connection){
        {host_find_profile, host_find_stored_table, host_table_closed, host_release}, .references = 1, .db = db};
  return connection;
}
