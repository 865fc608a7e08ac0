/* What only perf's command line tells: each event's cgroup (-G), and which tasks and CPUs were recorded. */
#pragma once

#include "vtab/import/perf/format/recording.h"

int command_line_apply(Recording *recording);
