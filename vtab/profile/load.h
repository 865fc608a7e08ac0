/* The stage that reads the records: a survey, a replay in time order, then a second pass that fills the columns.
 * Reading twice costs far less than holding records back until their turn, in time and in memory. */
#pragma once

#include "vtab/profile/profile.h"

int samples_build(Profile *profile, Job *job);
void samples_clear(Profile *profile);
