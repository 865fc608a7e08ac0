/* perf_save. It writes through a connection of its own, so the user's transaction and cursors are untouched. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ext/core/profiles.h"
#include "ext/save/contents.h"
#include "vtab/base/file.h"
#include "vtab/base/shortage.h"
#include "vtab/tables/catalog.h"

enum { STEPS_BETWEEN_POLLS = 100000, MOST_COUNTERS = 1987 };

static int poll_caller(void *job) { return job_poll(job); }

static int fail_to_save(Job *job, const char *path, const char *cause) {
  return job_fail(job, "cannot save '%s': %s; choose a new name in a folder that you may write and that has room", path,
                  cause);
}

static int write_file(Profile *profile, const char *draft, const char *path, Job *job) {
  Job writer = {0};
  int rc =
      sqlite3_open_v2(draft, &writer.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_PRIVATECACHE | SQLITE_OPEN_NOMUTEX, NULL);
  if (!rc) sqlite3_progress_handler(writer.db, STEPS_BETWEEN_POLLS, poll_caller, job);
  if (!rc) rc = contents_write(profile, &writer, job);
  int error = rc == SQLITE_CANTOPEN ? sqlite3_system_errno(writer.db) : 0;
  sqlite3_close(writer.db);
  const char *cause = writer.message ? job_cause(&writer) : sqlite3_errstr(rc);
  if (errno_is_shortage(error)) {
    rc = shortage_fail(job, path, error);
  } else if (rc == SQLITE_ERROR || rc == SQLITE_TOOBIG) {
    rc = job_fail(job, "cannot save '%s': %s", path, cause);
  } else if (rc && rc != SQLITE_NOMEM && rc != SQLITE_INTERRUPT) {
    rc = fail_to_save(job, path, cause);
  }
  sqlite3_free(writer.message);
  return rc;
}

/* Some file systems lack RENAME_NOREPLACE. There, link also refuses to replace a file. */
static bool rename_unless_taken(const char *from, const char *to) {
  return !renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) ||
         ((errno == EINVAL || errno == ENOSYS) && !link(from, to));
}

/* The loader needs perf_sample_counters, which has a column for each counter. */
static int check_counter_columns(Profile *profile, const char *path, Job *job) {
  const Table *table = NULL;
  int rc = slice_table.declare(profile, &table, job);
  if (table) table_release(table);
  if (rc != SQLITE_ERROR) return rc;
  return job_fail(job,
                  "cannot save '%s': a saved file holds at most %d different counters, since each is a column of "
                  "perf_sample_counters; record fewer, or copy the table counter with CREATE TABLE ... AS SELECT",
                  path, MOST_COUNTERS);
}

static int save(Profile *profile, const char *path, const char *draft, Job *job) {
  TRY(check_counter_columns(profile, path, job));
  if (!lstat(path, &(struct stat){0}))
    return job_fail(job, "'%s' exists, and perf_save never overwrites; delete it or choose another name", path);
  int fd = errno == ENOENT ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                  sources_permissions(&profile->sources) | S_IRUSR | S_IWUSR)
                           : -1;
  if (fd < 0 && errno_is_shortage(errno)) return shortage_fail(job, path, errno);
  if (fd < 0) return fail_to_save(job, path, errno_text(errno));
  file_close(&fd);
  /* The stages are built before the file is written, because only the caller's job sees an interrupt. */
  int rc = profile_need(
      profile, STAGE_HEALTH | STAGE_STACKS | STAGE_LINES | STAGE_COUNTERS | STAGE_DATA_SYMBOLS | STAGE_CPU_COUNTERS,
      job);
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
  if (!rc) sqlite3_result_int64(call->context, profile->model.samples.count);
  sqlite3_free(draft);
  sqlite3_free(path);
  return rc;
}

const SqlFunction save_functions[] = {
    {"perf_save", 1, 2, DIRECT, perf_save},
    {0},
};
