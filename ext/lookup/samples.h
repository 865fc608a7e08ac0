/* What the functions of a sample share. */
#pragma once

#include "ext/core/profiles.h"

/* The sample whose id is that argument; NO_ID for NULL. */
int call_sample_at(Call *call, int index, const Profile *profile, uint32_t *sample);

static inline int call_sample(Call *call, const Profile *profile, uint32_t *sample) {
  return call_sample_at(call, 0, profile, sample);
}
