#include "cli/display/template_names.h"

#include <ctype.h>
#include <string.h>

#include "cli/common/characters.h"

/* A bracket that follows no name starts a Rust path, such as <T as Trait>::f, or belongs to an operator. */
static bool opens_arguments(const char *name, const char *bracket) {
  static const char keyword[] = "operator";
  const int size = sizeof keyword - 1;
  if (*bracket != '<' || bracket == name || !(isalnum((unsigned char)bracket[-1]) || bracket[-1] == '_')) return false;
  return bracket - name < size || strncmp(bracket - size, keyword, size) != 0;
}

static char *closing_bracket(char *opening) {
  int depth = 0;
  for (char *at = opening; *at; at++) {
    depth += (*at == '<') - (*at == '>' && at[-1] != '-');
    if (depth == 0) return at;
  }
  return NULL;
}

void template_name_shorten(char *name, int width, const char *mark) {
  int excess = text_width(name) - width;
  char *from = name;
  char *to = name;
  while (*from && excess > 0) {
    *to++ = *from++;
    if (!opens_arguments(name, to - 1)) continue;
    char *end = closing_bracket(from - 1);
    if (!end) break;
    if ((size_t)(end - from) <= strlen(mark)) continue;
    *end = '\0';
    excess -= text_width(from) - 1;
    *end = '>';
    to = mempcpy(to, mark, strlen(mark));
    from = end;
  }
  memmove(to, from, strlen(from) + 1);
}
