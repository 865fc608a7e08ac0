/* Reads the jitdump files that a run's processes mapped, and makes a change of each function in them. */
#pragma once

#include "vtab/import/perf/survey.h"

/* Appends to the survey's changes. The run's own changes and samples lie between `start` and `end`. */
int jit_dumps_read(Survey *survey, SurveyMark start, SurveyMark end);
