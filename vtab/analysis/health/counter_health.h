/* Counters that went backwards, or that shared the hardware with others. */
#pragma once

#include "vtab/analysis/counters.h"

int counter_health_check(const Counters *counters, Findings *findings);
