/* jit-PID.dump, in which a runtime logs the code that it makes, with times. It maps the file so that perf notes it. */
#pragma once

#include "vtab/binary/sources.h"

bool path_is_jit_dump(const char *path);

typedef struct {
  int64_t time; /* NO_VALUE if it is not on the samples' clock */
  uint64_t start, size;
  const char *name; /* pooled */
} JitCode;

typedef int JitCodeVisitor(void *context, const JitCode *code);

/* Visits each load and move. A missing or damaged file is no error. `is_monotonic` tells whether the samples have the
 * clock that runtimes use. */
int jit_dump_visit(const SymbolSources *sources, const char *path, bool is_monotonic, JitCodeVisitor *visit,
                   void *context);
