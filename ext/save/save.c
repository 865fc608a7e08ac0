/* perf_save. It writes through a connection of its own, so the user's transaction and cursors are untouched. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ext/functions.h"
#include "ext/save/inner_tables.h"
#include "ext/save/saved.h"
#include "vtab/base/file.h"
#include "vtab/tables/catalog.h"

extern const char format_sql[];

enum { STEPS_BETWEEN_POLLS = 100000 };

static const char *const saved_as_views[] = {"perf_script", "perf_frame",  "perf_stack",
                                             "perf_branch", "perf_stream", NULL};

static int copy_table(Job *writer, const char *name) {
  char *columns;
  TRY(job_query(writer, &columns,
                "SELECT group_concat(format('\"%%w\" %%s%%s', name, type, iif(cid = 0 AND name = 'id', ' PRIMARY KEY', "
                "'')), ', ') "
                "FROM pragma_table_info('live_%s')",
                name));
  int rc = job_exec(writer, "CREATE TABLE %s(%s); INSERT INTO %s SELECT * FROM live_%s", name, columns, name, name);
  sqlite3_free(columns);
  return rc;
}

static int register_live(sqlite3 *db, const Table *const *tables, TableHost *host) {
  for (; *tables; tables++) {
    char name[64];
    TRY(table_function_register(db, sqlite3_snprintf(sizeof name, name, "live_%s", (*tables)->name), *tables, host));
  }
  return SQLITE_OK;
}

/* No journal is needed, since a file that is not finished is deleted. */
static int write_tables(Job *writer, TableHost *host) {
  TRY(register_live(writer->db, catalog, host));
  TRY(register_live(writer->db, inner_tables, host));
  TRY(job_exec(writer,
               "PRAGMA journal_mode = OFF; BEGIN;"
               "PRAGMA application_id = %d; PRAGMA user_version = %d",
               SAVED_APPLICATION_ID, SAVED_FORMAT));
  for (const Table *const *table = catalog; *table; table++) {
    if (!(*table)->required_arguments && !text_is_one_of((*table)->name, saved_as_views))
      TRY(copy_table(writer, (*table)->name));
  }
  return job_exec(writer, "%s COMMIT", format_sql);
}

static int poll_caller(void *job) { return job_poll(job); }
static void host_ignore(TableHost *host) { (void)host; }

static int fail_to_save(Job *job, const char *path, const char *cause) {
  return job_fail(job, "cannot save '%s': %s; choose a new name in a folder that you may write and that has room", path,
                  cause);
}

static int write_file(Profile *profile, const char *draft, const char *path, Job *job) {
  TableHost host = {.table_closed = host_ignore, .release = host_ignore, .profile = profile};
  Job writer = {0};
  int rc =
      sqlite3_open_v2(draft, &writer.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_PRIVATECACHE | SQLITE_OPEN_NOMUTEX, NULL);
  if (!rc) sqlite3_progress_handler(writer.db, STEPS_BETWEEN_POLLS, poll_caller, job);
  if (!rc) rc = write_tables(&writer, &host);
  sqlite3_close(writer.db);
  if (rc && rc != SQLITE_NOMEM && rc != SQLITE_INTERRUPT)
    rc = fail_to_save(job, path, writer.message ? writer.message : sqlite3_errstr(rc));
  sqlite3_free(writer.message);
  return rc;
}

/* Some file systems can refuse to replace a file only when they link. */
static bool rename_unless_taken(const char *from, const char *to) {
  return !renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) ||
         ((errno == EINVAL || errno == ENOSYS) && !link(from, to));
}

static int save(Profile *profile, const char *path, const char *draft, Job *job) {
  if (!lstat(path, &(struct stat){0}))
    return job_fail(job, "'%s' exists, and perf_save never overwrites; delete it or choose another name", path);
  int fd = errno == ENOENT
               ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, profile->input.permissions | S_IRUSR | S_IWUSR)
               : -1;
  if (fd < 0) return fail_to_save(job, path, errno_text(errno));
  file_close(&fd);
  /* Built here, because only the caller's job sees an interrupt. */
  static const Stage stages[] = {STAGE_SYMBOLS, STAGE_LINES, STAGE_COUNTERS, STAGE_SCHEDULE};
  int rc = SQLITE_OK;
  for (size_t i = 0; !rc && i < COUNT_OF(stages); i++) rc = profile_need(profile, stages[i], job);
  if (!rc) rc = write_file(profile, draft, path, job);
  if (!rc) rc = job_poll(job);
  if (!rc && !rename_unless_taken(draft, path)) rc = fail_to_save(job, path, errno_text(errno));
  unlink(draft);
  return rc;
}

static int perf_save(Call *call) {
  const char *given;
  Profile *profile;
  TRY(call_text(call, 0, "path", NULL, &given));
  TRY(call_profile(call, 1, STAGE_SAMPLES, &profile));
  if (!*given) return job_fail(&call->job, "perf_save got an empty path; name the file to write");
  uint64_t random;
  sqlite3_randomness(sizeof random, &random);
  char *path = path_absolute(given);
  char *draft =
      path ? sqlite3_mprintf("%.*s.perfsql-%" PRIx64, (int)(path_base_name(path) - path), path, random) : NULL;
  int rc = draft ? save(profile, path, draft, &call->job) : SQLITE_NOMEM;
  if (!rc) sqlite3_result_int64(call->context, profile->samples.count);
  sqlite3_free(draft);
  sqlite3_free(path);
  return rc;
}

const SqlFunction save_functions[] = {
    {"perf_save", 1, 2, DIRECT, perf_save},
    {0},
};
