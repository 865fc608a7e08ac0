/* Between the two passes: plays samples and changes in time order, which gives each sample its id and context. */
#pragma once

#include "vtab/profile/survey.h"
#include "vtab/profile/tasks.h"

/* Fills the samples' `ts` and `context`, and replaces each of survey->sampled_ids with that sample's id. */
int timeline_replay(Survey *survey, Tasks *tasks, Job *job);
