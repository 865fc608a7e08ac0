/* Between the two passes: plays a run's samples and changes in time order, which gives each sample its row in the model
 * and its context. */
#pragma once

#include "vtab/import/perf/survey.h"

/* Adds the run of these files. Replaces each of their survey->sampled_ids with that sample's row. */
int timeline_replay(Survey *survey, const SurveyedFile *files, uint32_t count);
