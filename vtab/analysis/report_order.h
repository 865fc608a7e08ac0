/* Orders a report's rows by event, and then heaviest first. */
#pragma once

#include "vtab/analysis/report.h"

/* The rows must come in the order of their `sample_group`, which breaks ties. */
int report_sort(ReportRows *rows, Job *job);
