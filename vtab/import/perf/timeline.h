/* Plays a run's samples and changes in time order, which gives each sample its context. */
#pragma once

#include "vtab/import/perf/survey.h"

/* Adds the run of these files. Its samples stay in file order, and their ids are appended to `order` by time. */
int timeline_replay(Survey *survey, const SurveyedFile *files, uint32_t count, IdColumn *order);
