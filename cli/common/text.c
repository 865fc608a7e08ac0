#include "cli/common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/common/characters.h"
#include "cli/common/fail.h"

char *text_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!text) fail("out of memory");
  return text;
}

char *text_finish(sqlite3_str *text) {
  if (sqlite3_str_errcode(text)) fail("%s", sqlite3_errstr(sqlite3_str_errcode(text)));
  char *finished = sqlite3_str_finish(text);
  return finished ? finished : text_format("");
}

void text_print_visible(const char *text, const char *kept) {
  sqlite3_str *visible = sqlite3_str_new(NULL);
  text_append_visible(visible, text, kept);
  char *finished = text_finish(visible);
  fputs(finished, stdout);
  sqlite3_free(finished);
}

bool text_equals(const char *text, const char *other) { return strcmp(text, other) == 0; }

bool text_starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

bool text_ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text), suffix_length = strlen(suffix);
  return length >= suffix_length && text_equals(text + length - suffix_length, suffix);
}
