#include "cli/report/row_limit.h"

#include <string.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"

enum { DEFAULT_LIMIT = 20 };

static bool has_cut_rows;

static void is_within_default(sqlite3_context *context, int count, sqlite3_value **place) {
  (void)count;
  bool is_within = sqlite3_value_int64(*place) <= DEFAULT_LIMIT;
  has_cut_rows |= !is_within;
  sqlite3_result_int(context, is_within);
}

const char *row_limit_condition(const Request *request) {
  const char *limit = request_count(request, OPTION_LIMIT);
  if (limit) return limit[strspn(limit, "0")] ? text_format("place <= %s", limit) : NULL;
  if (request->format != DISPLAY_TABLE) return NULL;
  if (request->values[OPTION_SQL]) return text_format("place <= %d", DEFAULT_LIMIT);
  /* A function sees the rows that are left out, which would otherwise take a second run of the query. */
  if (sqlite3_create_function(request->db, "is_within_default", 1, SQLITE_UTF8, NULL, is_within_default, NULL, NULL))
    fail("%s", sqlite3_errmsg(request->db));
  return "is_within_default(place)";
}

void row_limit_mention(void) {
  if (has_cut_rows && isatty(STDERR_FILENO)) warn("a table stops at %d rows; -n 0 shows them all", DEFAULT_LIMIT);
}
