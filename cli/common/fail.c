#include "cli/common/fail.h"

#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/characters.h"
#include "cli/common/wrap.h"

/* The extension's messages already begin with this, and do not get it twice. */
#define PREFIX "perfsql: "

static void complain(char *message) {
  sqlite3_str *visible = sqlite3_str_new(NULL);
  if (message && strncmp(message, PREFIX, strlen(PREFIX)) != 0) sqlite3_str_appendall(visible, PREFIX);
  if (message) text_append_visible(visible, message, "\n");
  const char *text = sqlite3_str_value(visible);
  fflush(stdout);
  wrap_print(text ? text : PREFIX "out of memory");
  sqlite3_free(sqlite3_str_finish(visible));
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
