/* Why stacks end early. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

/* `tallies` are of the samples to check, by sampler. */
int stack_health_check(const Stacks *stacks, const StackTallies *tallies, Findings *findings, Job *job);
