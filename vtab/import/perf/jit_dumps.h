/* Turns the jitdump files that a run's processes mapped into changes of their own. */
#pragma once

#include "vtab/import/perf/survey.h"

/* Appends to the survey's changes. Those of the run lie between the two marks. */
int jit_dumps_read(Survey *survey, SurveyMark start, SurveyMark end);
