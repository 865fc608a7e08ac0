/* A shortage is a lack of file descriptors or memory that keeps a file from opening. A search for symbols would take
 * the file for absent and go on, giving wrong names. So the shortage is noted here, and the stage of the load that met
 * it then fails and is undone. */
#pragma once

#include "vtab/base/job.h"

/* Zero-initialise. Only the first shortage is kept, whichever thread meets it. */
typedef struct Shortage {
  _Atomic int cause; /* an errno value, or 0 */
  char *path;        /* owned; NULL when out of memory */
} Shortage;

bool errno_is_shortage(int cause);

/* Like file_open_regular, but notes a shortage. Use it for a file that may be absent. The job must have a Shortage. */
int file_open_optional(const char *path, const Job *job);

static inline bool shortage_was_met(const Job *job) { return job->shortage && job->shortage->cause; }

/* Notes a shortage, and returns its error. */
int shortage_fail(Job *job, const char *path, int cause);

/* Returns the error of the shortage that was noted, or else `rc`, and forgets the shortage. */
int shortage_settle(Job *job, int rc);

/* Fails unless some descriptors are free. Call it before a library that would report their lack as another error. */
int shortage_rule_out(Job *job, const char *name);
