/* perfsql describe: the tables, or the columns of one. */
#include <stdlib.h>
#include <string.h>

#include "cli/common/connection.h"
#include "cli/common/text.h"
#include "cli/report/names.h"
#include "cli/report/profiles.h"
#include "cli/report/query.h"
#include "cli/report/runners.h"

DECLARE_QUERY(columns);
DECLARE_QUERY(tables);

int run_describe(Request *request) {
  /* A table may be named as the list shows it, with its arguments. */
  const char *operand = request->operands[0];
  const char *table = operand ? text_format("%.*s", (int)strcspn(operand, "("), operand) : NULL;
  /* Only the columns of perf_sample_counters depend on the recording. The other tables can be described without one,
   * since ATTACH reads no file. */
  if (request->values[OPTION_INPUT] || (table && sqlite3_stricmp(table, "perf_sample_counters") == 0)) {
    profiles_open(request);
  } else {
    request->db = connection_open();
    query_has_rows(request, "ATTACH 'file:/dev/null?vfs=perf' AS perf");
  }
  const char *tables = QUERY(tables, {0}), *sql = table ? QUERY(columns, {"table", quoted(table)}) : tables;
  if (!query_has_rows(request, sql))
    fail_unknown_name(request, "table", table, text_format("SELECT name FROM (%s)", tables));
  query_show(request, sql, "there is nothing to describe");
  return EXIT_SUCCESS;
}
