/* The first stage: opens the recording and gives its events the names that users filter on. */
#pragma once

#include "vtab/profile/profile.h"

int events_build(Profile *profile, Job *job);
void events_clear(Profile *profile);

/* Whether periods are nanoseconds rather than a count. */
bool event_counts_time(const Event *event);
