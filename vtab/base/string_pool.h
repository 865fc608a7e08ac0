/* A pool of interned strings. They never move, and two are equal only if their pointers are. */
#pragma once

#include <pthread.h>
#include <stdarg.h>

#include "vtab/base/arena.h"
#include "vtab/base/array.h"
#include "vtab/base/map.h"

/* Zero-initialise to start empty. */
typedef struct {
  Arena arena;
  ARRAY(const char *) all;
  Map ids;
  Buffer scratch;
  pthread_mutex_t *lock; /* set only while several threads may add to it */
} Strings;

/* Interns text for users. It stops at a NUL or after `limit` bytes, and is made valid UTF-8. */
int strings_intern(Strings *strings, const char *text, size_t limit, const char **out);

/* Like strings_intern, from a sqlite3_mprintf format. */
__attribute__((format(printf, 3, 4))) int strings_format(Strings *strings, const char **out, const char *format, ...);
int strings_format_list(Strings *strings, const char **out, const char *format, va_list arguments);

/* A path for the file system: like strings_intern, but the bytes stay as they are. */
int strings_intern_path(Strings *strings, const char *path, size_t limit, const char **out);

void strings_free(Strings *strings);
