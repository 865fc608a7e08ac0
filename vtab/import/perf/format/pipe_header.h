/* The pipe format has no header to speak of: records describe the events and the machine. */
#pragma once

#include "vtab/import/perf/format/recording.h"

/* Goes through the whole stream, since perf versions put these records in different places. */
int pipe_header_read(Recording *recording, Job *job);
