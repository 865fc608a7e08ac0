#include "vtab/import/saved/importer.h"

#include "vtab/base/shortage.h"
#include "vtab/import/saved/format.h"
#include "vtab/import/saved/parts.h"

enum { STEPS_BETWEEN_POLLS = 100000 };

int saved_use_schema(SourceFile *file, sqlite3 *db, const char *schema) {
  SavedFile *saved = file->state = items_new(1, sizeof *saved);
  if (!saved) return SQLITE_NOMEM;
  *saved = (SavedFile){db, schema, .is_borrowed = true};
  file->importer = &saved_importer;
  return SQLITE_OK;
}

static void disconnect(SavedFile *saved) {
  if (saved->is_borrowed) return;
  sqlite3_close(saved->db);
  saved->db = NULL;
}

static int poll_caller(void *job) { return job_poll(job); }

/* The file may come from anyone, so its own views and triggers are never run. */
static int connect(SourceFile *file, Job *job) {
  SavedFile *saved = file->state;
  if (saved->db) return SQLITE_OK;
  TRY(input_resume(&file->input, job));
  input_rest(&file->input);
  saved->schema = "main";
  int rc = sqlite3_open_v2(file->input.path, &saved->db,
                           SQLITE_OPEN_READONLY | SQLITE_OPEN_PRIVATECACHE | SQLITE_OPEN_NOMUTEX, NULL);
  if (!rc) rc = sqlite3_db_config(saved->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
  if (!rc) rc = sqlite3_db_config(saved->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  if (!rc) return SQLITE_OK;
  int cause = rc == SQLITE_CANTOPEN ? sqlite3_system_errno(saved->db) : 0;
  disconnect(saved);
  if (errno_is_shortage(cause)) return shortage_fail(job, file->input.path, cause);
  return rc == SQLITE_NOMEM
             ? rc
             : job_fail(job, "cannot open '%s': %s; check the path", file->input.path, sqlite3_errstr(rc));
}

static const char *name_of(const SourceFile *file) {
  const SavedFile *saved = file->state;
  return saved->is_borrowed ? saved->schema : file->input.path;
}

/* Turns an error of the file's own connection into a message on the caller's job. The builder's errors are there
 * already. */
static int explain(const SourceFile *file, const Restorer *restorer, int rc, Job *job) {
  if (!rc || rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT || (rc == SQLITE_ERROR && !restorer->job.message)) return rc;
  if (rc == SQLITE_BUSY)
    return job_fail(job, "the saved profile '%s' is being written to; try again when that has ended", name_of(file));
  return job_fail(job,
                  "the saved profile '%s' is damaged or was edited%s%s%s; save it again, and use selections to leave "
                  "samples out",
                  name_of(file), restorer->job.message ? " (" : "", job_cause(&restorer->job),
                  restorer->job.message ? ")" : "");
}

/* Runs `work` with the file's connection open. It `stays_open` only between describing a lone file and reading it. */
static int with_connection(SourceFile *file, const Import *import, bool stays_open,
                           int (*work)(Restorer *, const SourceFile *, const Import *)) {
  SavedFile *saved = file->state;
  TRY(connect(file, import->job));
  Restorer restorer = {saved, import->builder, {saved->db}};
  if (!saved->is_borrowed) sqlite3_progress_handler(saved->db, STEPS_BETWEEN_POLLS, poll_caller, import->job);
  /* An open statement holds a read transaction, so that all the other statements see the same state of the file. */
  Scan hold;
  int rc = scan_open(&hold, &restorer, "SELECT count(*) FROM @sqlite_schema");
  if (!rc) rc = work(&restorer, file, import);
  scan_close(&hold);
  rc = explain(file, &restorer, rc, import->job);
  sqlite3_free(restorer.job.message);
  array_free(&restorer.spaces);
  if (!saved->is_borrowed) sqlite3_progress_handler(saved->db, 0, NULL, NULL);
  if (rc ? import->has_many_files : !stays_open) disconnect(saved);
  return rc;
}

static int restore_description(Restorer *restorer, const SourceFile *file, const Import *import) {
  int64_t format;
  TRY(scan_one(restorer, "PRAGMA @user_version", &format));
  if (format < 1 || format > SAVED_FORMAT) {
    return job_fail(import->job,
                    "'%s' was saved in format %lld, and this perfsql reads formats up to %d; upgrade perfsql",
                    name_of(file), (long long)format, SAVED_FORMAT);
  }
  restorer->file->format = (int)format;
  return description_restore(restorer, import->options->merge ? file->input.path : NULL);
}

static int describe(SourceFile *file, const Import *import) {
  return with_connection(file, import, !import->has_many_files, restore_description);
}

/* The schedule is restored only for a lone file, since a merged profile has none. A borrowed schema is read only for a
 * diff, which needs neither the schedule nor system calls. */
static int restore_contents(Restorer *restorer, const SourceFile *file, const Import *import) {
  TRY(tasks_restore(restorer));
  TRY(counts_restore(restorer));
  TRY(code_restore(restorer));
  TRY(spaces_restore(restorer));
  TRY(samples_restore(restorer, name_of(file)));
  TRY(losses_restore(restorer));
  if (!restorer->file->is_borrowed) TRY(syscalls_restore(restorer));
  TRY(data_names_restore(restorer));
  return import->has_many_files || restorer->file->is_borrowed ? SQLITE_OK : schedule_restore(restorer);
}

static int read_files(SourceFile *const *files, uint32_t count, const Import *import) {
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll(import->job));
    progress_show(import->job->progress, "reading saved files", i, count);
    int rc = with_connection(files[i], import, false, restore_contents);
    TRY(import_may_pass_over(import, rc) ? import_pass_over(import, files[i]) : rc);
  }
  return SQLITE_OK;
}

static void clear(void *state) {
  SavedFile *saved = state;
  disconnect(saved);
  array_free(&saved->events);
}

const Importer saved_importer = {input_is_saved, sizeof(SavedFile), describe, read_files, clear};
