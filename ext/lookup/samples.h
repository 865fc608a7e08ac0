/* Reads the argument of a function that takes a sample's id. */
#pragma once

#include "ext/core/profiles.h"

/* Checks that argument `index` is the id of one of the profile's samples. NULL gives NO_ID. */
int call_sample_at(Call *call, int index, const Profile *profile, uint32_t *sample);

static inline int call_sample(Call *call, const Profile *profile, uint32_t *sample) {
  return call_sample_at(call, 0, profile, sample);
}
