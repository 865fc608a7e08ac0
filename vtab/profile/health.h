/* Reasons to distrust a profile's numbers, each with what to do about it. Needs STAGE_SYMBOLS. */
#pragma once

#include "vtab/profile/profile.h"

typedef struct {
  const char *topic, *subject, *advice;
  int64_t samples; /* or NO_VALUE */
  double pct;      /* or NaN */
} Finding;

typedef ARRAY(Finding) Findings;

/* The caller zeroes `findings` and frees it whatever happens. */
int health_check(Profile *profile, Findings *findings, Job *job);
