/* The commonest report, of all samples by function. A few passes over the tree of callsites, in integers, make it
 * several times faster than going from stack to stack. */
#pragma once

#include "vtab/analysis/report.h"

bool whole_report_is_possible(const Shown *shown);

/* The rows are in no order, and have no `squares`. */
int whole_report_build(const Shown *shown, const Stacks *stacks, ReportRows *rows, Job *job);
