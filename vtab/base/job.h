/* One call from SQL into perfsql: where its error message goes, and how it learns of an interrupt. */
#pragma once

#include "vtab/base/progress.h"

typedef struct {
  sqlite3 *db; /* NULL on a worker, which watches `is_cancelled` instead */
  _Atomic bool is_cancelled;
  uint32_t threads;          /* how many threads a pool may use; 0 means 1 */
  Progress *progress;        /* NULL outside a load */
  struct Shortage *shortage; /* NULL outside a load */
  char *message;             /* owned; NULL where the code says it all (out of memory, interrupted) */
} Job;

/* Stores "perfsql: " and the message, on one line. The format is sqlite3_mprintf's, which has no %zu. */
__attribute__((format(printf, 2, 3))) int job_describe(Job *job, const char *format, ...);

/* Describes a failure and gives its code. A macro, so that static analysis sees that the code is never SQLITE_OK. */
#define job_fail(job, ...) (job_describe(job, __VA_ARGS__) ? SQLITE_NOMEM : SQLITE_ERROR)

/* An array that reaches SQLite's largest allocation reports SQLITE_NOMEM, although more memory would not help. This
 * gives an error that names the limit in that case, and otherwise `rc`. */
#define job_blame_full_array(job, rc, array, what, remedy)                                                \
  ((rc) == SQLITE_NOMEM && array_is_full(array)                                                           \
       ? job_fail(job, "there are more than %u %s, which is the limit; %s", (array)->count, what, remedy) \
       : (rc))

/* The message without "perfsql: ", to quote in another. */
const char *job_cause(const Job *job);

/* SQLITE_INTERRUPT once the user has interrupted the connection. Costs about a microsecond. */
int job_poll(const Job *job);

/* Tests set it lower, so that small files reach the polls in loops. */
#ifndef POLL_BITS
#define POLL_BITS 16
#endif

/* For loops of cheap steps: polls once in 65,536 values of `step`. */
static inline int job_poll_at(const Job *job, uint64_t step) {
  return (step + 1) % (1U << POLL_BITS) ? SQLITE_OK : job_poll(job);
}

/* Runs SQL built from a sqlite3_mprintf format; SQLite's message becomes the job's. */
int job_exec(Job *job, const char *format, ...);

/* Prepares SQL built in the same way. */
int job_prepare(Job *job, sqlite3_stmt **statement, const char *format, ...);

/* Sets *text, which the caller frees, to the first value that such a query gives; NULL if there is none. */
int job_query(Job *job, char **text, const char *format, ...);

/* If `rc` is a failure, copies the connection's error message to the job. Returns `rc`. */
int job_adopt_error(Job *job, int rc);

/* Ends a job: unless `rc` is SQLITE_OK, makes it the error of the SQL function or of the virtual table. */
void job_end_function(Job *job, int rc, sqlite3_context *context);
int job_end_table(Job *job, int rc, sqlite3_vtab *table);
