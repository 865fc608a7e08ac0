/* The start of a recording, and in file format the sections that it points to. */
#pragma once

#include "vtab/import/perf/format/recording.h"

enum { MAGIC_SIZE = 8 };

bool magic_is_perf(const uint8_t *magic);

/* Settles the byte order and the format, and adds the first part. In file format, also reads events and features. */
int file_header_read(Recording *recording, Job *job);
