#include "vtab/base/value.h"

#include <errno.h>
#include <stdlib.h>

#define SPACE " \t\n\v\f\r"
#define DIGITS "0123456789"

static const char *skip_sign(const char *at) { return at + (*at == '+' || *at == '-'); }

/* sqlite3_value_numeric_type would change the value, which the statement may use again, and in recent versions it
 * crashes on a copy. */
bool value_text_as_number(sqlite3_value *value, Weight *number) {
  const char *text = (const char *)sqlite3_value_text(value);
  if (!text) return false;
  const char *start = skip_sign(text + strspn(text, SPACE)), *whole_end = start + strspn(start, DIGITS),
             *at = whole_end;
  if (*at == '.') at += 1 + strspn(at + 1, DIGITS);
  if (at - start <= (*whole_end == '.')) return false;
  if (*at == 'e' || *at == 'E') {
    at = skip_sign(at + 1);
    if (!strspn(at, DIGITS)) return false;
    at += strspn(at, DIGITS);
  }
  errno = 0;
  long long whole = strtoll(text, NULL, 10);
  *number = at == whole_end && !errno ? (Weight)whole : sqlite3_value_double(value);
  return at + strspn(at, SPACE) == text + sqlite3_value_bytes(value);
}
