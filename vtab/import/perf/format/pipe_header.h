/* The pipe format has only a token header. This reads the records that describe the events and the machine instead. */
#pragma once

#include "vtab/import/perf/format/recording.h"

/* Goes through the whole stream, since perf versions put these records in different places. A file of perf stat
 * record needs this too, since its events' units are among its records. */
int pipe_header_read(Recording *recording, Job *job);
