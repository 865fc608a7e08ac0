/* Fills the empty database of a saved file. */
#pragma once

#include "vtab/profile/profile.h"

/* `writer` holds that database's connection and gets the errors. Only `caller` sees an interrupt. The stages that
 * perf_save builds must be ready. Close the connection afterwards, since its virtual tables no longer work. */
int contents_write(Profile *profile, Job *writer, Job *caller);
