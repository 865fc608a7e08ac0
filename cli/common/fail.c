#include "cli/common/fail.h"

#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void complain(char *message) {
  fflush(stdout);
  fprintf(stderr, "perfsql: %s\n", message ? message : "out of memory");
  sqlite3_free(message);
}

void warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain(sqlite3_vmprintf(format, arguments));
  va_end(arguments);
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain(sqlite3_vmprintf(format, arguments));
  va_end(arguments);
  exit(EXIT_ERROR);
}
