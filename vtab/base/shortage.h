/* A file that cannot be opened for lack of descriptors or memory says nothing about the file. A search for symbols
 * takes it for absent and goes on, so the lack is noted here, and the stage that met it fails and is undone. */
#pragma once

#include "vtab/base/job.h"

/* Zero-initialise. Only the first lack is kept, whichever thread meets it. */
typedef struct Shortage {
  _Atomic int cause; /* an errno value, or 0 */
  char *path;        /* owned; NULL when out of memory */
} Shortage;

bool errno_is_shortage(int cause);

/* file_open_regular, for a file that may well be absent. The job must have a Shortage. */
int file_open_optional(const char *path, const Job *job);

static inline bool shortage_was_met(const Job *job) { return job->shortage && job->shortage->cause; }

/* Notes the lack, and gives its error. */
int shortage_fail(Job *job, const char *path, int cause);

/* Gives the error of the lack that was noted, or else `rc`, and starts afresh. */
int shortage_settle(Job *job, int rc);

/* Fails unless there are descriptors to spare, for a library that would blame their lack on something else. */
int shortage_rule_out(Job *job, const char *name);
