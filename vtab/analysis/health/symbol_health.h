/* Why frames have no names, binary by binary. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

/* `tallies` holds the stacks of the samples to check. */
int symbol_health_check(const Stacks *stacks, const StackTallies *tallies, Findings *findings, Job *job);
