/* The options of a profile, from ATTACH's URI or from perf_attach. */
#pragma once

#include "vtab/base/job.h"

typedef struct {
  char *symfs, *kallsyms, *source; /* absolute and owned, or NULL */
  bool salvage, inlines, debuginfod, progress, merge, readonly;
  uint32_t threads;           /* 0 if not given */
  struct Debuginfod *servers; /* owned; with `debuginfod`, what has been learnt of the servers */
} Options;

int options_set(Options *options, const char *name, const char *value, Job *job);

/* Sets each of "name=value&name=value", with %XX escapes as in a URI. */
int options_parse(Options *options, const char *query, Job *job);

void options_free(Options *options);
