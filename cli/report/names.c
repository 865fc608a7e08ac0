#include "cli/report/names.h"

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"

DECLARE_QUERY(clones);
DECLARE_QUERY(close_names);

void fail_unknown_name(const Request *request, const char *kind, const char *name, const char *candidates) {
  char *close = query_text(request, QUERY(close_names, {"name", quoted(name)}, {"candidates", candidates}));
  if (!close) fail("there is no %s '%s', since the profile does not record any", kind, name);
  fail("there is no %s '%s'; the closest are %s", kind, name, close);
}

void require_thread(const Request *request, const char *column, const char *sql_value, const char *name) {
  const char *own_names = text_equals(column, "pid") ? "pid FROM %sprocess" : "name FROM %sthread";
  char *candidates = NULL;
  for (int i = 0; i < request->profiles; i++) {
    const char *prefix = profile_prefix(request, i);
    /* The tables thread and process are quick to search, but have only a thread's final name. Its earlier names are
     * only in the samples. */
    candidates = text_format("%z%sSELECT %z UNION ALL SELECT %s FROM %sperf_script", candidates, i ? " UNION ALL " : "",
                             text_format(own_names, prefix), column, prefix);
  }
  if (!query_has_rows(
          request, text_format("WITH known(name) AS (%s) SELECT 1 FROM known WHERE name = %s", candidates, sql_value)))
    fail_unknown_name(request, column, name, candidates);
}

char *function_names(const Request *request, const char *function) {
  char *functions = NULL;
  for (int i = 0; i < request->profiles; i++) {
    functions = text_format("%z%sSELECT function, symbol FROM %sperf_report", functions, i ? " UNION ALL " : "",
                            profile_prefix(request, i));
  }
  char *names = query_text(request, QUERY(clones, {"name", quoted(function)}, {"functions", functions}));
  if (!names) fail_unknown_name(request, "function", function, text_format("SELECT function FROM (%s)", functions));
  return names;
}
