#include "vtab/model/findings.h"

int findings_add(Findings *findings, Strings *strings, Finding finding, const char *advice, ...) {
  va_list arguments;
  va_start(arguments, advice);
  int rc = strings_format_list(strings, &finding.advice, advice, arguments);
  va_end(arguments);
  return rc ? rc : array_push(findings, finding);
}
