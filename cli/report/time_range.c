#include "cli/report/time_range.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"

#define LONGEST_TIME 4e18

static const struct {
  const char *name;
  double nanoseconds;
} units[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};

static _Noreturn void fail_range(const char *range) {
  fail("--time needs a range from the recording's start, with units, such as 1.5s-2s, 100ms- or -2s, not '%s'", range);
}

static int64_t parse_end(const char *text, const char *range) {
  if (!*text) return OPEN_END;
  if (text_equals(text, "0")) return 0;
  char *unit;
  double number = strtod(text, &unit);
  if (unit == text || unit != text + strspn(text, "0123456789.")) fail_range(range);
  for (size_t i = 0; i < COUNT_OF(units); i++) {
    if (text_equals(unit, units[i].name)) return llround(fmin(number * units[i].nanoseconds, LONGEST_TIME));
  }
  fail_range(range);
}

TimeRange time_range_parse(const char *text) {
  if (!text) return (TimeRange){OPEN_END, OPEN_END};
  const char *dash = strchr(text, '-');
  if (!dash || text_equals(text, "-")) fail_range(text);
  TimeRange range = {parse_end(text_format("%.*s", (int)(dash - text), text), text), parse_end(dash + 1, text)};
  if (range.to != OPEN_END && range.to <= range.from) fail("--time %s does not end after it starts", text);
  return range;
}
