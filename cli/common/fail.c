#include "cli/common/fail.h"

#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/characters.h"

/* The extension's messages have it already. */
#define PREFIX "perfsql: "

static void complain(char *message) {
  sqlite3_str *visible = sqlite3_str_new(NULL);
  if (message) text_append_visible(visible, message, "\n");
  const char *text = sqlite3_str_value(visible);
  if (!text) text = "out of memory";
  fflush(stdout);
  fprintf(stderr, "%s%s\n", strncmp(text, PREFIX, strlen(PREFIX)) ? PREFIX : "", text);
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
