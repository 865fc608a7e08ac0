/* Reads from perf's command line what nothing else records: each event's cgroup (-G), and which tasks and CPUs were
 * chosen. */
#pragma once

#include "vtab/import/perf/format/recording.h"

int command_line_apply(Recording *recording);
