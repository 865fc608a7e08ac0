/* Reads a jitdump: the file jit-PID.dump, in which a runtime logs each piece of code that it makes, with the time. The
 * runtime maps the file so that perf records its path. */
#pragma once

#include "vtab/binary/sources.h"

bool path_is_jit_dump(const char *path);

/* The PID in such a path, as seen in the writer's own pid namespace. */
int32_t jit_dump_pid(const char *path);

typedef struct {
  uint64_t time;
  bool counts_cycles; /* the time is the CPU's counter, not nanoseconds of the monotonic clock */
  int32_t pid;
  uint64_t start, size;
  const char *name;          /* pooled */
  const JitDetails *details; /* or NULL */
  uint64_t offset;           /* of its bytes in the file; 0 if they are not all there */
  uint16_t machine;          /* ELF's number for it */
  bool swap;                 /* the file has the other byte order */
} JitCode;

typedef int JitCodeVisitor(void *context, const JitCode *code);

/* Visits each entry that loads or moves code, and keeps the details in the arena. A missing or damaged file is no
 * error. */
int jit_dump_visit(const SymbolSources *sources, const char *path, Arena *arena, JitCodeVisitor *visit, void *context);

/* The line at an offset in the code, or NULL. */
const JitLine *jit_line_at(const JitDetails *details, uint64_t offset);
