#include "ext/core/profiles.h"

#include "ext/core/schema_file.h"
#include "vtab/import/saved/format.h"

#define LOAD_IT "this needs the recording, or the saved file attached with the option readonly=1"

static bool holds_profile(sqlite3 *db, const char *schema, bool may_be_plain) {
  return schema_profile(db, schema) || (may_be_plain && schema_is_saved(db, schema));
}

static int count_profiles(sqlite3 *db) {
  int count = 0;
  const char *name;
  for (int i = 0; (name = sqlite3_db_name(db, i)); i++) count += holds_profile(db, name, true);
  return count;
}

bool has_profile(sqlite3 *db) { return count_profiles(db) > 0; }

static int find_schema(bool may_be_plain, const char **schema, Job *job) {
  if (*schema) {
    if (holds_profile(job->db, *schema, may_be_plain)) return SQLITE_OK;
    if (holds_profile(job->db, *schema, true)) return job_fail(job, "'%s' is a saved profile, and " LOAD_IT, *schema);
    return job_fail(job, "no profile is attached as '%s'; PRAGMA database_list shows the schemas", *schema);
  }
  const char *name;
  for (int i = 0; (name = sqlite3_db_name(job->db, i)); i++) {
    if (!holds_profile(job->db, name, may_be_plain)) continue;
    if (*schema) {
      return job_fail(job, "several profiles are attached ('%s', '%s'); give the schema's name as the last argument",
                      *schema, name);
    }
    *schema = name;
  }
  if (*schema) return SQLITE_OK;
  if (has_profile(job->db)) return job_fail(job, "only saved profiles are attached, and " LOAD_IT);
  return job_fail(job, "no profile is attached; call perf_attach('perf.data') first");
}

int find_profile_schema(const char **schema, Job *job) { return find_schema(true, schema, job); }

int find_profile_with(const char *table, const char *reader, const char **schema, Job *job) {
  if (!*schema && count_profiles(job->db) > 1)
    return job_fail(job, "%s reads the only profile, and several are attached; write SCHEMA.%s instead", reader, table);
  TRY(find_profile_schema(schema, job));
  if (schema_profile(job->db, *schema)) return SQLITE_OK;
  char *found;
  TRY(job_query(job, &found, "SELECT 1 FROM \"%w\".sqlite_master WHERE name = %Q", *schema, table));
  int rc = found ? SQLITE_OK : job_fail(job, "'%s' was saved without %s, so " LOAD_IT, *schema, table);
  sqlite3_free(found);
  return rc;
}

int find_profile(const char **schema, Profile **profile, Job *job) {
  TRY(find_schema(false, schema, job));
  *profile = schema_profile(job->db, *schema);
  return SQLITE_OK;
}

int call_profile(Call *call, int index, unsigned stages, Profile **profile) {
  const char *schema;
  TRY(call_text(call, index, "schema", NULL, &schema));
  TRY(find_profile(&schema, profile, &call->job));
  return profile_need(*profile, stages, &call->job);
}

char *schema_binding(sqlite3 *db, const char *schema) {
  const Profile *profile = schema_profile(db, schema);
  return profile ? sqlite3_mprintf("%lld", (long long)profile->serial)
                 : sqlite3_mprintf("%s %s", schema, sqlite3_db_filename(db, schema));
}
