/* The rows of perf_health. */
#pragma once

#include <math.h>

#include "vtab/base/string_pool.h"

/* A reason to distrust the numbers, and what to do about it. */
typedef struct {
  const char *topic, *subject, *advice;
  int64_t samples; /* or NO_VALUE */
  double pct;      /* or NaN */
} Finding;

typedef ARRAY(Finding) Findings;

/* A finding of the topic "stacks" or "symbols". Its `pct` is worked out later, once all of the profile's files are
 * known. */
static inline Finding finding_of_share(const char *topic, const char *subject, int64_t samples) {
  return (Finding){topic, subject, .samples = samples};
}

/* `advice` is a format for sqlite3_mprintf. */
__attribute__((format(printf, 4, 5))) int findings_add(Findings *findings, Strings *strings, Finding finding,
                                                       const char *advice, ...);
