/* Reasons to distrust a profile's numbers, each with what to do about it: those that its importers found, and those
 * that show in its samples. */
#pragma once

#include "vtab/analysis/sched/scheduling.h"
#include "vtab/analysis/shown.h"
#include "vtab/analysis/stacks.h"

/* Damaged DWARF shows only when it is read. Where that would be slow, it is left to the first query that needs it. */
bool health_needs_lines(const Model *model, const Symbols *symbols);

/* The caller zeroes `findings` and frees it whatever happens. */
int health_check(const Stacks *stacks, const Shown *shown, const Scheduling *scheduling, Findings *findings, Job *job);
