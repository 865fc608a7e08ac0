#include "cli/display/output.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/display/display.h"

enum { DEFAULT_WIDTH = 80 };

static bool locale_is_unicode(void) {
  locale_t users = newlocale(LC_CTYPE_MASK, "", NULL);
  if (!users) return false;
  bool unicode = strcmp(nl_langinfo_l(CODESET, users), "UTF-8") == 0;
  freelocale(users);
  return unicode;
}

Screen output_screen(void) {
  Screen screen = {.unicode = locale_is_unicode()};
  screen.cut_mark = screen.unicode ? "…" : "~";
  struct winsize size;
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return screen;
  const char *no_colour = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  screen.width = size.ws_col ? size.ws_col : DEFAULT_WIDTH;
  screen.colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
  return screen;
}

static _Noreturn void fail_to_write(void) { fail("cannot write the result: %s", strerror(errno)); }

void *output_allocated(void *memory) {
  if (!memory) fail("out of memory");
  return memory;
}

const char *output_text(sqlite3_str *text) {
  if (sqlite3_str_errcode(text) != SQLITE_OK) fail("out of memory");
  return sqlite3_str_length(text) ? sqlite3_str_value(text) : "";
}

void output_write(sqlite3_str *text) {
  size_t size = (size_t)sqlite3_str_length(text);
  if (fwrite(output_text(text), 1, size, stdout) != size) fail_to_write();
  sqlite3_str_reset(text);
}

void output_free(sqlite3_str *text) { sqlite3_free(sqlite3_str_finish(text)); }

void display_flush(void) {
  if (fflush(stdout) != 0 || ferror(stdout)) fail_to_write();
}
