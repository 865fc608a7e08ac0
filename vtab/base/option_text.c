#include "vtab/base/option_text.h"

#include <ctype.h>
#include <stdlib.h>

static char *unescape(char *text) {
  char *out = text;
  for (const char *in = text; *in; in++) {
    if (in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
      *out++ = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
      in += 2;
    } else {
      *out++ = *in;
    }
  }
  *out = '\0';
  return text;
}

int option_text_parse(const char *text, OptionSetter *set, void *options, Job *job) {
  char *copy = sqlite3_mprintf("%s", text);
  int rc = copy ? SQLITE_OK : SQLITE_NOMEM;
  for (char *rest = copy; !rc && rest;) {
    char *value = strsep(&rest, "&");
    if (!*value) continue;
    char *name = strsep(&value, "=");
    rc = set(options, unescape(name), value ? unescape(value) : "", job);
  }
  sqlite3_free(copy);
  return rc;
}

int option_set_flag(bool *flag, const char *name, const char *value, Job *job) {
  *flag = !strcmp(value, "1");
  if (*flag || !strcmp(value, "0")) return SQLITE_OK;
  return job_fail(job, "option %s takes 0 or 1, not '%s'; write %s=1", name, value, name);
}
