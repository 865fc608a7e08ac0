/* The files data.0, data.1 and so on, in which perf record --threads keeps most of its records. */
#pragma once

#include "vtab/import/perf/format/recording.h"

/* Adds a part for each file that there is, in the order of their numbers. */
int part_files_find(Recording *recording, Job *job);

/* Opens a part after the first, for the caller to close. Sets *fd to -1 if there is no such file. */
int part_file_open(const Recording *recording, uint32_t part, int *fd, Job *job);
