/* Reads the header of a recording and, unless it is in the pipe format, the sections that the header points to. */
#pragma once

#include "vtab/import/perf/format/recording.h"

enum { MAGIC_SIZE = 8 };

bool magic_is_perf(const uint8_t *magic);

/* Finds the byte order and the format, and adds the first Part. Except for a pipe, also reads the events and
 * features. */
int file_header_read(Recording *recording, Job *job);
