/* perf record -G. It only filters, so nothing in a recording keeps the names but perf's command line. */
#pragma once

#include "vtab/import/perf/format/recording.h"

/* Sets each event's `cgroup` as perf paired them. */
int cgroup_option_apply(Recording *recording);
