/* What the functions of a sample share. */
#pragma once

#include "ext/core/profiles.h"

/* The sample whose id is the first argument; NO_ID for NULL. */
int call_sample(Call *call, const Profile *profile, uint32_t *sample);
