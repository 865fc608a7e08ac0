/* Why no mapping holds some of a sample's addresses. */
#pragma once

#include "vtab/analysis/health/stack_traits.h"

#define UNLISTED_MAPPINGS_ADVICE                                                                                     \
  "perf gave up reading /proc/PID/maps of a process that was already running, so some of its mappings are missing. " \
  "Record with a longer time for that, such as --proc-map-timeout 5000."

int unmapped_health_check(const Model *model, const StackTraits *by_callsite, Findings *findings, Job *job);
