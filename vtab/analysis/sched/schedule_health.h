/* What the scheduler's events leave in doubt. */
#pragma once

#include "vtab/analysis/sched/scheduling.h"

int schedule_health_check(const Model *model, const Scheduling *scheduling, Findings *findings);
