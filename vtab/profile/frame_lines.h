/* The stage that gives frames their source lines and inlined functions. */
#pragma once

#include "vtab/profile/profile.h"

int frame_lines_build(Profile *profile, Job *job);
void frame_lines_clear(Profile *profile);
