#include "cli/common/wrap.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/common/characters.h"

int wrap_width(int descriptor) {
  struct winsize size;
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static size_t first_line_size(const char *text, int width) {
  size_t whole = strcspn(text, "\n"), fitting = width ? (size_t)text_fitting(text, width) : whole;
  if (fitting >= whole) return whole;
  const char *space = memrchr(text, ' ', fitting + 1);
  return space ? (size_t)(space - text) : strcspn(text, " \n");
}

void wrap_print(const char *text) {
  int width = wrap_width(STDERR_FILENO);
  do {
    size_t size = first_line_size(text, width);
    fprintf(stderr, "%.*s\n", (int)size, text);
    text += size;
  } while (*text++);
}
